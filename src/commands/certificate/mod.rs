//! Certificates: the invariant behind a proof, and its obligations for any SMT solver to confirm.

mod folder;
mod hints;
mod obligation;
mod script;

use itertools::Itertools;

use crate::base::budget::{Budget, GaveUp};
use crate::base::source::InputError;
use crate::base::threads::on_deep_stack;
use crate::front::network::Network;
use crate::kernel::Sizes;
use crate::kernel::semantics::Semantics;
use crate::logic::smtlib::comment;
use crate::outcome::{Outcome, Verdict};
use obligation::Obligation;

/// Every file starts with this, after a comment sign. Only such a file is ever replaced or removed.
const MARK: &str = "throng certificate";
const MAX_STEM_LENGTH: usize = 60;

/// Evidence for all that an outcome calls `proved` or `unreachable`. The default has no files.
#[derive(Clone, Debug, Default)]
pub struct Certificate {
    /// `model.rha` and `invariant.rha`.
    pub statement: Vec<File>,
    /// SMT-LIB scripts, each unsatisfiable: initiation, each transition, and the trajectory.
    pub obligations: Vec<File>,
}

/// A part of a certificate.
#[derive(Clone, Debug)]
pub struct File {
    /// A plain file name.
    pub name: String,
    /// The content.
    pub text: String,
}

/// Why an outcome has no certificate. Its verdicts stand.
#[derive(Clone, Debug, thiserror::Error)]
pub enum NoCertificate {
    /// There is nothing to certify.
    #[error("nothing is proved")]
    NothingProved,
    /// The obligation with this title is false, or its proof is more than instances of the invariant.
    #[error("no instances of the invariant were found that show `{0}`")]
    NoInstances(String),
    /// The work was cut short, for this reason.
    #[error("{0}")]
    Unfinished(String),
    /// The outcome belongs to another model.
    #[error("the lemmas do not fit the model: {}", .0.message())]
    Misfit(#[from] InputError),
}

impl From<GaveUp> for NoCertificate {
    fn from(reason: GaveUp) -> Self {
        Self::Unfinished(reason.to_string())
    }
}

impl Certificate {
    /// Certifies what `check` or `prove` made of `network`. Each obligation is solved again as it is written.
    pub fn new(network: &Network, outcome: &Outcome, budget: &Budget) -> Result<Self, NoCertificate> {
        on_deep_stack(|| {
            let mut document = (*network.document).clone();
            let is_proved = |name: &str| matches!(outcome.verdict(name), Some(Verdict::Proved | Verdict::Unreachable));
            document.properties.retain(|property| is_proved(&property.name.text));
            if document.properties.is_empty() {
                return Err(NoCertificate::NothingProved);
            }
            let helpers = network.helpers.iter().filter(|helper| outcome.helpers.contains(&helper.name.text));
            document.properties.extend(helpers.cloned());
            document.properties.extend(Network::parse_lemmas("<lemmas>", &outcome.lemmas)?);
            let obligations = obligations(&Network::from_document(document.clone())?, budget)?;
            let invariant =
                std::mem::take(&mut document.properties).iter().map(|property| format!("{property}\n")).join("");
            let statement = [("model", document.to_string()), ("invariant", invariant)].map(|(part, text)| File {
                name: format!("{part}.rha"),
                text: format!("// {MARK}: the {part}\n{text}"),
            });
            Ok(Self { statement: statement.into(), obligations })
        })
    }

    /// The same with one script, `obligations.smt2`, to which a solver answers `unsat` once for each obligation.
    pub fn joined(self) -> Self {
        let text = self.obligations.iter().map(|file| &file.text).join("(reset)\n\n");
        let joined = (!text.is_empty()).then(|| File { name: "obligations.smt2".to_owned(), text });
        Self { obligations: joined.into_iter().collect(), ..self }
    }
}

fn obligations(network: &Network, budget: &Budget) -> Result<Vec<File>, NoCertificate> {
    let semantics = &Semantics::new(&network.model);
    let sizes = &Sizes::of(semantics, budget)?;
    let all = [None].into_iter().chain(semantics.steps().into_iter().map(Some)).collect_vec();
    let scripts = budget.map(&all, |asked| obligation::write(semantics, sizes, asked, budget));
    let (count, digits) = (all.len(), all.len().to_string().len());
    let file = |(number, (asked, script)): (usize, (&Obligation, Result<Option<String>, GaveUp>))| {
        let title = asked.as_ref().map_or("initiation".to_owned(), |step| semantics.title(step));
        let script = script?.ok_or_else(|| NoCertificate::NoInstances(title.clone()))?;
        let head = format!(
            "{MARK}: obligation {number} of {count}, {title}\n\
             If all {count} are unsatisfiable, invariant.rha holds in every reachable state of model.rha, for every N that it allows."
        );
        Ok(File { name: format!("{number:0digits$}-{}.smt2", stem(&title)), text: comment(&head) + &script })
    };
    (1..).zip(all.iter().zip(scripts)).map(file).collect()
}

/// As much of `title` as is safe in a file name.
fn stem(title: &str) -> String {
    let words = title.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.format("-").to_string().chars().take(MAX_STEM_LENGTH).collect()
}
