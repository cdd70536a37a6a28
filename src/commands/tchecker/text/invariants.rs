//! Invariants and stops. One that is about a single location becomes a part of that.

use itertools::Itertools;

use super::File;
use crate::commands::tchecker::Refusal;
use crate::kernel::zones::Demand;
use crate::kernel::zones::circuit::{FALSE, Node, NodeId};

impl File<'_> {
    pub(super) fn add_demands(&mut self) -> Result<(), Refusal> {
        for demand in self.program.demands.clone() {
            if demand.is_for_delay {
                self.add_stop(&demand)?;
            } else {
                self.add_invariant(&demand)?;
            }
        }
        Ok(())
    }

    fn add_stop(&mut self, demand: &Demand) -> Result<(), Refusal> {
        let anywhere = self.with_its_tests(demand);
        match self.location_of(demand) {
            Some((process, at)) if demand.formula == FALSE => self.processes[process].locations[at].is_urgent = true,
            _ if self.program.circuit.reads(anywhere).clocks => {
                return Err(Refusal::Lacks("a stop that reads a clock"));
            }
            _ => self.running.push(anywhere),
        }
        Ok(())
    }

    fn add_invariant(&mut self, demand: &Demand) -> Result<(), Refusal> {
        let anywhere = self.with_its_tests(demand);
        let circuit = &self.program.circuit;
        match self.location_of(demand) {
            Some((process, at)) => {
                let condition = self.printer.condition(circuit, demand.formula, true)?;
                self.processes[process].locations[at].invariant.push(condition);
            }
            None => self.constraints.push(self.printer.condition(circuit, anywhere, true)?),
        }
        Ok(())
    }

    /// The positions of a process and of its location, if all that `demand` tests is that it is there.
    fn location_of(&self, demand: &Demand) -> Option<(usize, usize)> {
        let [(cell, at)] = demand.tests[..] else { return None };
        Some((self.process(cell)?, at as usize))
    }

    /// That one of the tests of `demand` fails, or its formula holds.
    fn with_its_tests(&mut self, demand: &Demand) -> NodeId {
        let circuit = &mut self.program.circuit;
        let elsewhere = demand.tests.iter().map(|&(cell, value)| {
            let is_there = circuit.add(Node::Is(cell, value));
            circuit.not(is_there)
        });
        let escapes = elsewhere.chain([demand.formula]).collect_vec();
        circuit.any(escapes)
    }
}
