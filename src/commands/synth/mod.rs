//! `synth`: the values of some parameters for which the properties hold, for every N.
//!
//! It tries to prove the properties under the condition so far. Each run that breaks one rules out
//! all the values for which the same transitions do. A condition is reported only once `prove` has
//! proved the model with that very text as an assumption.
//!
//! ```
//! use throng::{Budget, Network, synth::synth};
//!
//! let network = Network::parse(
//!     "param limit: real = 1
//!      automaton heater(i) {
//!          var x: clock = 0
//!          initial location on { invariant x[i] <= limit }
//!          location off { flow x[i]' = 0 }
//!          transition on -> off
//!      }
//!      assume limit >= 0
//!      property cool: forall i: x[i] < 5",
//! )?;
//! let synthesis = synth(&network, &["limit"], &Budget::default())?;
//! assert_eq!((synthesis.condition.as_deref(), synthesis.exact), (Some("limit < 5"), true));
//! # Ok::<(), throng::Error>(())
//! ```

mod freed;
mod growth;
mod refine;
mod regions;
mod retreat;
mod space;

use std::time::Instant;

use serde::Serialize;

use crate::base::budget::Budget;
use crate::base::error::Error;
use crate::base::threads::on_deep_stack;
use crate::front::network::Network;
use crate::interpreter::trace::Trace;
use crate::outcome::{Coverage, Remark, Verdict};

/// What is known of the values of some parameters. Conditions are `.rha` formulas over those alone,
/// and leave out what the model's assumptions say already. One on a response time may use N and all open parameters.
#[derive(Clone, Debug, Serialize)]
pub struct Synthesis {
    /// The parameters that were freed.
    pub parameters: Vec<String>,
    /// `Proved` if some values are proved safe, `Violated` if none is safe, else `Unknown`.
    pub verdict: Verdict,
    /// Under this the properties hold, for every N and every allowed value of the other parameters.
    pub condition: Option<String>,
    /// The sizes that the proof covers. `None` with no proof, or if the model has no processes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sizes: Option<Coverage>,
    /// Whether all allowed values outside the condition have a run that breaks a property, for some N
    /// and some allowed value of the other parameters.
    pub exact: bool,
    /// All allowed values that meet this have such a run.
    #[serde(rename = "unsafe")]
    pub known_unsafe: String,
    /// Why there is no condition, or why it is not known to be exact.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The model's assumptions, as written.
    pub assumptions: Vec<String>,
    /// The runs that ruled values out, in the order that they were found.
    pub runs: Vec<Refutation>,
    /// The lemmas that were inferred for the proof, as `.rha`.
    pub lemmas: Vec<String>,
    /// Reasons to doubt that the answer means what it seems to.
    pub warnings: Vec<Remark>,
    /// How the input was read.
    pub notes: Vec<Remark>,
    /// Wall-clock time.
    pub seconds: f64,
}

/// A replayed run that breaks a property for one choice of values.
#[derive(Clone, Debug, Serialize)]
pub struct Refutation {
    /// The property that it breaks.
    pub property: String,
    /// The run.
    pub trace: Trace,
}

/// Frees `parameters` of their values, and finds the condition on them under which the properties
/// hold. Lemmas may help the proof, but need not hold.
pub fn synth(network: &Network, parameters: &[impl AsRef<str>], budget: &Budget) -> Result<Synthesis, Error> {
    network.model.require_straight("`synth`")?;
    let started = Instant::now();
    let names: Vec<&str> = parameters.iter().map(AsRef::as_ref).collect();
    let synthesis = on_deep_stack(|| {
        let freed = freed::Freed::new(network, &names)?;
        refine::Refinement::new(&freed, budget).run()
    })?;
    Ok(Synthesis { seconds: started.elapsed().as_secs_f64(), ..synthesis })
}
