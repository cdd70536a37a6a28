//! Certificates: the invariant behind a proof, and its obligations for any SMT solver to confirm.

mod counting;
mod extremes;
mod folder;
mod hints;
mod obligation;
mod script;
mod search;

use itertools::{Itertools, izip};

use crate::base::budget::{Budget, GaveUp};
use crate::base::source::InputError;
use crate::base::threads::on_deep_stack;
use crate::front::network::Network;
use crate::front::syntax::expr::{Expr, Kind};
use crate::kernel::Sizes;
use crate::kernel::progress::{with_observers, with_stuck_expanded};
use crate::kernel::semantics::Semantics;
use crate::logic::smtlib::comment;
use crate::outcome::{Coverage, Outcome};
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

/// Why an outcome has no certificate. Its verdicts stand. Each has a stable [`code`](Self::code).
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NoCertificate {
    /// There is nothing to certify.
    #[error("nothing is proved")]
    NothingProved,
    /// The obligation with this title is false, or its proof is more than instances of the invariant.
    #[error("no instances of the invariant were found that show `{0}`")]
    NoInstances(String),
    /// The instances that a certificate needs are not looked for among polynomials along the curves of many processes.
    #[error("the invariant multiplies variables, in a network of processes whose rates depend on the state")]
    CurvedProducts,
    /// The work was cut short, for this reason.
    #[error(transparent)]
    Unfinished(#[from] GaveUp),
    /// The outcome belongs to another model.
    #[error("the lemmas do not fit the model: {}", .0.message())]
    Misfit(#[from] InputError),
}

impl NoCertificate {
    /// Its name in JSON, which no release changes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NothingProved => "nothing-proved",
            Self::NoInstances(_) => "no-instances",
            Self::CurvedProducts => "curved-products",
            Self::Unfinished(reason) => reason.code(),
            Self::Misfit(_) => "lemmas-misfit",
        }
    }
}

impl Certificate {
    /// Certifies what `check` or `prove` made of `network`. Each obligation is solved again as it is written.
    pub fn new(network: &Network, outcome: &Outcome, budget: &Budget) -> Result<Self, NoCertificate> {
        on_deep_stack(|| {
            let mut document = (*network.document).clone();
            let is_proved = |name: &str| matches!(outcome.verdict(name), Some(verdict) if verdict.is_proof());
            document.properties.retain(|property| is_proved(&property.name.text));
            let helpers = network.helpers.iter().filter(|helper| outcome.helpers.contains(&helper.name.text));
            let mut support = helpers.cloned().collect_vec();
            support.extend(Network::parse_lemmas("<lemmas>", &outcome.lemmas)?);
            // The observer of a response goes with it, and so does what is said of the observer.
            let responses = network.model.properties.iter().filter(|property| property.goal.response().is_some());
            for dropped in responses.filter(|response| !is_proved(&response.name)) {
                document.properties.retain(|property| !reads_observer(&property.formula, &dropped.name));
                support.retain(|property| !reads_observer(&property.formula, &dropped.name));
            }
            if document.properties.is_empty() {
                return Err(NoCertificate::NothingProved);
            }
            document.properties.extend(support);
            let obligations = obligations(&Network::from_document(document.clone())?, outcome.sizes.as_ref(), budget)?;

            let invariant = document.properties.drain(..).map(|property| format!("{property}\n")).join("");
            let statement = vec![statement("model", &document.to_string()), statement("invariant", &invariant)];
            Ok(Self { statement, obligations })
        })
    }

    /// This certificate with one script, `obligations.smt2`, to which a solver answers `unsat` once for each obligation.
    pub fn joined(self) -> Self {
        let text = self.obligations.iter().map(|file| &file.text).join("(reset)\n\n");
        let joined = (!text.is_empty()).then(|| File { name: "obligations.smt2".to_owned(), text });
        Self { obligations: joined.into_iter().collect(), ..self }
    }
}

fn reads_observer(formula: &Expr, response: &str) -> bool {
    let is_ghost = |name: &str| ["pending", "waited"].iter().any(|ghost| name == format!("{response}.{ghost}"));
    matches!(&formula.kind, Kind::Reference(name) if is_ghost(&name.text))
        || formula.operands.iter().any(|operand| reads_observer(operand, response))
}

fn statement(part: &str, text: &str) -> File {
    File { name: format!("{part}.rha"), text: format!("// {MARK}: the {part}\n{text}") }
}

/// A numbered file for each obligation of the invariant that `network` has as its properties.
fn obligations(network: &Network, coverage: Option<&Coverage>, budget: &Budget) -> Result<Vec<File>, NoCertificate> {
    let model = &with_observers(&with_stuck_expanded(&network.model, budget));
    if model.is_curved() && model.has_processes() && model.properties.iter().any(|it| it.formula.has_product()) {
        return Err(NoCertificate::CurvedProducts);
    }
    let semantics = &Semantics::new(model);
    let sizes = &Sizes::of(semantics, budget)?;
    let mut all = vec![Obligation::Initiation];
    let claims = model.properties.iter().map(|property| property.formula.clone()).collect_vec();
    all.extend(semantics.steps_for(&claims).into_iter().map(Obligation::Consecution));
    let scripts = budget.map(&all, |asked| obligation::write(semantics, sizes, asked, budget));

    let count = all.len();
    let digits = count.to_string().len();
    let covered = coverage.map(|coverage| format!(", {coverage}")).unwrap_or_default();
    let claim = format!(
        "If all {count} are unsatisfiable, invariant.rha holds in every reachable state of model.rha{covered}."
    );
    let mut files = Vec::new();
    for (number, asked, script) in izip!(1.., &all, scripts) {
        let title = match asked {
            Obligation::Initiation => "initiation".to_owned(),
            Obligation::Consecution(step) => semantics.title(step),
        };
        let Some(script) = script? else { return Err(NoCertificate::NoInstances(title)) };
        let head = comment(&format!("{MARK}: obligation {number} of {count}, {title}\n{claim}"));
        files.push(File { name: format!("{number:0digits$}-{}.smt2", stem(&title)), text: head + &script });
    }
    Ok(files)
}

/// As much of `title` as is safe in a file name.
fn stem(title: &str) -> String {
    let words = title.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.format("-").to_string().chars().take(MAX_STEM_LENGTH).collect()
}
