//! How much of the network a query about a cube sees.

use crate::model::{Role, Variable};

/// Lemmas speak of at most this many processes.
pub const MAX_WIDTH: usize = 7;

/// Which processes a query sees, besides those of the cube and the step. Later ones are finer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    NoOthers,
    /// No others, but lemmas about some process strengthen the guards that speak of all.
    Witnessed,
    /// The targets of global pointers, which may be what blocks a step or stops time.
    PointedAt,
    /// Those too, and as many processes as every allowed instance has: a guard about all of them may fail for that many.
    Crowd(usize),
    /// All of them, in the instance of this size. Lemmas then hold for that size only.
    Instance(usize),
}

impl Scope {
    /// Whether its lemmas hold for every size.
    pub fn is_for_all(self) -> bool {
        !matches!(self, Self::Instance(_))
    }

    /// How many slots the query about a cube of this width has.
    pub fn slots_for(self, width: usize) -> usize {
        match self {
            Self::Instance(n) => n,
            Self::Crowd(least) => width.max(least),
            _ => width,
        }
    }

    pub fn sees_pointer_targets(self) -> bool {
        matches!(self, Self::PointedAt | Self::Crowd(_))
    }
}

pub fn is_global_pointer(variable: &Variable) -> bool {
    variable.sort.is_id() && variable.rank == 0 && variable.role != Role::Input
}
