//! The targets `stale_cache` and `tombstone`.

use crate::systems::{cache, merge_tree};
use proptest::prelude::*;
use proptest_state_machine::{ReferenceStateMachine, StateMachineTest};
use std::collections::BTreeMap;

type Map = BTreeMap<u8, u32>;

#[derive(Clone, Debug)]
pub enum Step {
    Set(u8, u32),
    Get(u8),
    Delete(u8),
    Flush,
    Clear,
}

pub struct Model<const IS_TREE: bool>;

impl<const IS_TREE: bool> ReferenceStateMachine for Model<IS_TREE> {
    type State = Map;
    type Transition = Step;

    fn init_state() -> BoxedStrategy<Map> {
        Just(Map::new()).boxed()
    }

    fn transitions(_: &Map) -> BoxedStrategy<Step> {
        let set = (0..16_u8, any::<u32>()).prop_map(|(key, value)| Step::Set(key, value));
        let (get, delete) = ((0..16_u8).prop_map(Step::Get), (0..16_u8).prop_map(Step::Delete));
        if !IS_TREE {
            return prop_oneof![set, get, delete].boxed();
        }
        let (flush, clear) = (Just(Step::Flush), Just(Step::Clear));
        prop_oneof![3 => set, 3 => get, 1 => delete, 2 => flush, 1 => clear].boxed()
    }

    fn apply(mut map: Map, step: &Step) -> Map {
        match *step {
            Step::Set(key, value) => _ = map.insert(key, value),
            Step::Delete(key) => _ = map.remove(&key),
            Step::Clear => map.clear(),
            Step::Get(_) | Step::Flush => {}
        }
        map
    }
}

pub struct StaleCache;

impl StateMachineTest for StaleCache {
    type SystemUnderTest = cache::Store;
    type Reference = Model<false>;

    fn init_test(_: &Map) -> cache::Store {
        cache::Store::default()
    }

    fn apply(mut store: cache::Store, map: &Map, step: Step) -> cache::Store {
        match step {
            Step::Set(key, value) => store.set(key, value),
            Step::Get(key) => assert_eq!(store.get(key), map.get(&key).copied()),
            Step::Delete(key) => store.delete(key),
            Step::Flush | Step::Clear => {}
        }
        store
    }
}

pub struct Tombstone;

impl StateMachineTest for Tombstone {
    type SystemUnderTest = merge_tree::Store;
    type Reference = Model<true>;

    fn init_test(_: &Map) -> merge_tree::Store {
        merge_tree::Store::default()
    }

    fn apply(mut store: merge_tree::Store, map: &Map, step: Step) -> merge_tree::Store {
        match step {
            Step::Set(key, value) => store.set(key, value),
            Step::Get(key) => assert_eq!(store.get(key), map.get(&key).copied()),
            Step::Delete(key) => store.delete(key),
            Step::Flush => store.flush(),
            Step::Clear => store.clear(),
        }
        store
    }
}
