//! One use of an API, as the statements of the harness's `hunt` module.

use crate::project::api::Ty;

/// When a call is made. The harness has a function of each name, and they are listed in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Makes,
    Parses,
    Feeds,
    Runs,
    Reads,
    Compares,
    Checks,
    Changes,
    Turns,
    Takes,
}

impl Role {
    /// Whether it gives a value and needs none.
    pub fn is_maker(self) -> bool {
        matches!(self, Self::Makes | Self::Parses)
    }

    /// Whether a target can start with it, by giving it the input.
    pub fn takes_input(self) -> bool {
        matches!(self, Self::Parses | Self::Feeds)
    }
}

/// One of the harness's macros.
#[derive(Clone, Debug)]
pub enum Statement {
    Draw {
        name: String,
        ty: Ty,
        is_input: bool,
        /// Whether a function borrows it mutably.
        is_changed: bool,
    },
    /// It has the type of an `error` that is to be visited.
    Call {
        pattern: Option<String>,
        code: String,
        error: Option<Ty>,
    },
    /// `borrow` is nothing, `&*` or `&mut *`.
    Visit {
        name: String,
        borrow: &'static str,
        ty: Ty,
    },
    Each {
        pattern: String,
        items: String,
        body: Vec<Statement>,
    },
}

/// An entry in a subject's list.
#[derive(Clone, Debug)]
pub struct Call {
    /// Timelines know it by this.
    pub name: String,
    pub role: Role,
    pub statements: Vec<Statement>,
    /// How many of those make the call. The others use its result.
    pub essential: usize,
    /// The variable with a new value of the subject's type.
    pub result: Option<String>,
    /// A pattern that matches if it has succeeded.
    pub success: String,
    /// Its place among the API's functions.
    pub function: Option<usize>,
    /// The traits that its code needs in scope.
    pub imports: Vec<String>,
    pub may_panic: bool,
    /// Whether its arguments may misbehave, so that only a memory error counts.
    pub is_hostile: bool,
    /// Whether it is worth making only for the sake of others.
    pub is_auxiliary: bool,
    /// Whether it goes on until its subject, an iterator or a reader, has no more.
    pub is_drain: bool,
    /// Of two parsers, the better has more.
    pub score: i32,
}

impl Call {
    /// The types of the values that it draws.
    pub fn drawn(&self) -> impl Iterator<Item = &Ty> {
        self.statements.iter().filter_map(|statement| match statement {
            Statement::Draw { ty, .. } => Some(ty),
            _ => None,
        })
    }

    /// The types of the values that it visits.
    pub fn visited(&self) -> Vec<&Ty> {
        fn within(statement: &Statement) -> Vec<&Ty> {
            match statement {
                Statement::Visit { ty, .. } | Statement::Call { error: Some(ty), .. } => vec![ty],
                Statement::Each { body, .. } => body.iter().flat_map(within).collect(),
                _ => Vec::new(),
            }
        }
        self.statements.iter().flat_map(within).collect()
    }

    /// Visits only the types that pass a test.
    pub fn visit_only(&mut self, is_kept: &dyn Fn(&Ty) -> bool) {
        fn filter(statements: &mut Vec<Statement>, is_kept: &dyn Fn(&Ty) -> bool) {
            statements.retain_mut(|statement| {
                match statement {
                    Statement::Visit { ty, .. } => return is_kept(ty),
                    Statement::Call { error, .. } => _ = error.take_if(|ty| !is_kept(ty)),
                    Statement::Each { body, .. } => filter(body, is_kept),
                    Statement::Draw { .. } => {}
                }
                true
            });
        }
        filter(&mut self.statements, is_kept);
    }

    /// Leaves its result unused, unless that is all that it is for.
    pub fn ignore_result(&mut self) {
        self.statements.truncate(self.essential);
        self.visit_only(&|_| false);
        if !self.role.is_maker() {
            self.result = None;
            if let Some(Statement::Call { pattern, .. }) = self.statements.last_mut() {
                *pattern = None;
            }
        }
    }
}
