//! The target `sqlite`. A table has an identity of its own, so that a step keeps its meaning when
//! others are deleted.

use crate::systems::sqlite::Store;
use proptest::prelude::*;
use proptest_state_machine::{ReferenceStateMachine, StateMachineTest};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub struct Tables {
    rows: BTreeMap<u32, Vec<i64>>,
    next_id: u32,
}

#[derive(Clone, Debug)]
pub enum Step {
    Create(u32),
    Insert(u32, i64),
    Select(u32),
    Drop(u32),
}

pub struct Sqlite;

impl ReferenceStateMachine for Sqlite {
    type State = Tables;
    type Transition = Step;

    fn init_state() -> BoxedStrategy<Tables> {
        Just(Tables::default()).boxed()
    }

    fn transitions(tables: &Tables) -> BoxedStrategy<Step> {
        let create = Just(Step::Create(tables.next_id));
        if tables.rows.is_empty() {
            return create.boxed();
        }
        let table = prop::sample::select(Vec::from_iter(tables.rows.keys().copied()));
        prop_oneof![
            2 => create,
            8 => (table.clone(), -100..=100_i64).prop_map(|(id, value)| Step::Insert(id, value)),
            4 => table.clone().prop_map(Step::Select),
            1 => table.prop_map(Step::Drop),
        ]
        .boxed()
    }

    fn preconditions(tables: &Tables, step: &Step) -> bool {
        match step {
            Step::Create(id) => !tables.rows.contains_key(id),
            Step::Insert(id, _) | Step::Select(id) | Step::Drop(id) => tables.rows.contains_key(id),
        }
    }

    fn apply(mut tables: Tables, step: &Step) -> Tables {
        match *step {
            Step::Create(id) => {
                tables.rows.insert(id, Vec::new());
                tables.next_id = id + 1;
            }
            Step::Insert(id, value) => tables.rows.entry(id).or_default().push(value),
            Step::Drop(id) => _ = tables.rows.remove(&id),
            Step::Select(_) => {}
        }
        tables
    }
}

impl StateMachineTest for Sqlite {
    /// With each table's name.
    type SystemUnderTest = (Store, BTreeMap<u32, String>);
    type Reference = Self;

    fn init_test(_: &Tables) -> Self::SystemUnderTest {
        (Store::in_memory(), BTreeMap::new())
    }

    fn apply(system: Self::SystemUnderTest, tables: &Tables, step: Step) -> Self::SystemUnderTest {
        let (mut store, mut names) = system;
        match step {
            Step::Create(id) => _ = names.insert(id, store.create()),
            Step::Insert(id, value) => store.insert(&names[&id], value),
            Step::Select(id) => assert_eq!(store.select(&names[&id]), tables.rows[&id]),
            Step::Drop(id) => store.drop_table(&names[&id]),
        }
        (store, names)
    }
}
