//! Why a command has no outcome.

use crate::base::budget::GaveUp;
use crate::base::source::InputError;

/// Why a command has no outcome. Once a model is loaded, running out of time or memory gives `unknown` verdicts.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The input is wrong. A model with no initial state is, too.
    #[error(transparent)]
    Input(#[from] InputError),
    /// The budget ended before even the names of the properties were known.
    #[error("unknown: {0}")]
    Unknown(CutShort),
    /// A fault in throng or in the solver.
    #[error("internal error: {0}")]
    Internal(String),
}

/// What ended a command before it had an outcome. It displays as one line.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{reason}{}", if *.while_loading { " while the input was loading" } else { "" })]
#[non_exhaustive]
pub struct CutShort {
    /// The limit that was reached.
    pub reason: GaveUp,
    /// Whether the input was still being read.
    pub while_loading: bool,
}

impl From<GaveUp> for Error {
    fn from(reason: GaveUp) -> Self {
        match reason {
            GaveUp::Internal(fault) => Self::Internal(fault),
            reason => Self::Unknown(CutShort { reason, while_loading: false }),
        }
    }
}

impl Error {
    /// What is wrong, with no place and no source line.
    pub(crate) fn headline(&self) -> String {
        match self {
            Self::Input(error) => error.message().to_owned(),
            Self::Unknown(_) | Self::Internal(_) => self.to_string(),
        }
    }
}

/// Why an engine returned early.
#[derive(Debug, thiserror::Error)]
pub enum Halt {
    #[error(transparent)]
    GaveUp(#[from] GaveUp),
    #[error(transparent)]
    Input(#[from] InputError),
}
