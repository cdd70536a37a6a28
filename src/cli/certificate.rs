//! `--certificate`, for `check` and `prove`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use throng::certificate::{Certificate, NoCertificate};
use throng::outcome::Remark;
use throng::{Budget, Network, Outcome};

use super::files::Files;

#[derive(Args, Default)]
pub struct Certification {
    /// Write the invariant to this folder, with its proof obligations for any SMT solver
    #[arg(long, value_name = "DIR")]
    certificate: Option<PathBuf>,
    /// Put all obligations of the certificate in one file
    #[arg(long, requires = "certificate")]
    joined: bool,
}

impl Certification {
    pub fn is_wanted(&self) -> bool {
        self.certificate.is_some()
    }

    /// Fails unless the folder can take a certificate, and that deletes none of `files`.
    pub fn reserve(&self, files: &mut Files) -> Result<()> {
        let Some(folder) = &self.certificate else { return Ok(()) };
        files.certificate(folder).with_context(|| failure(folder))
    }

    /// Certifies `outcome` if that is wanted, and says in it what came of that. Returns why there is no certificate.
    pub fn write(&self, network: &Network, outcome: &mut Outcome, budget: &Budget) -> Result<Option<NoCertificate>> {
        let Some(folder) = &self.certificate else { return Ok(None) };
        let save = |certificate: Certificate| certificate.save(folder).with_context(|| failure(folder));
        match Certificate::new(network, outcome, budget) {
            Ok(certificate) => {
                let count = certificate.obligations.len();
                save(if self.joined { certificate.joined() } else { certificate })?;
                let text = format!("what is proved has a certificate in {} (obligations: {count})", folder.display());
                outcome.notes.push(Remark { text, place: None });
                Ok(None)
            }
            Err(reason) => {
                outcome.warnings.push(Remark { text: format!("there is no certificate: {reason}"), place: None });
                // An earlier certificate would mislead, so it goes.
                save(Certificate::default())?;
                Ok(Some(reason))
            }
        }
    }
}

fn failure(folder: &Path) -> String {
    format!("cannot write the certificate to {}", folder.display())
}
