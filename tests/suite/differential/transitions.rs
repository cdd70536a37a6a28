//! Random transitions.

use itertools::Itertools;

use super::expressions::{Type, Variable};
use super::networks::Generator;

/// What the language allows a transition, given its channel.
#[derive(Clone, Copy)]
struct Rights {
    choices: bool,
    movers: bool,
    /// It may update only the variables of its own process.
    own_only: bool,
}

impl Generator {
    pub fn edge(&mut self, sources: &str, target: Option<&String>) -> String {
        let (movers, body) = self.body(true);
        let arrow = target.map_or(String::new(), |target| format!(" -> {target}"));
        let with = if movers.is_empty() { String::new() } else { format!(" with {}", movers.join(", ")) };
        format!("transition n{}: {sources}{arrow}{with} {{ {body} }}", self.transitions)
    }

    pub fn free_transition(&mut self) -> String {
        let (movers, body) = self.body(false);
        let movers = if movers.is_empty() { String::new() } else { format!("({})", movers.join(", ")) };
        format!("transition n{}{movers} {{ {body} }}", self.transitions)
    }

    /// The further movers, and the statements.
    fn body(&mut self, in_automaton: bool) -> (Vec<String>, String) {
        self.transitions += 1;
        let (processes, variables) = (self.writer.processes.len(), self.writer.variables.len());
        let channel = self.channels.first().filter(|_| self.writer.chance(50));
        let listens = channel.is_some_and(|channel| channel.broadcast) && in_automaton && self.writer.chance(55);
        let receives = listens || channel.is_some_and(|channel| !channel.broadcast && self.writer.chance(50));
        let rights = Rights {
            choices: !listens && channel.is_none_or(|channel| !channel.urgent),
            movers: !listens,
            own_only: listens && processes > 0,
        };
        // Time stops while a transition on an urgent channel is enabled.
        self.writer.lasting = channel.is_some_and(|channel| channel.urgent);
        let port = channel.map(|channel| (channel.name.clone(), channel.subscripted));
        let counts: &[usize] = if processes > 0 { &[0, 0, 0, 0, 0, 0, 1] } else { &[0, 0, 1, 1, 2] };
        let movers = if rights.movers { self.writer.pick(counts) } else { 0 };
        self.writer.processes.extend((processes..processes + movers).map(|k| format!("i{k}")));
        let mut statements = Vec::from_iter((rights.choices && self.writer.chance(12)).then(|| self.choice()));
        statements.extend(self.writer.chance(55).then(|| format!("when {}", self.writer.formula(1))));
        statements.extend(port.map(|(name, subscripted)| {
            let subscript = if subscripted { format!("[{}]", self.writer.subscript(1)) } else { String::new() };
            format!("{} {name}{subscript}", if receives { "receive" } else { "send" })
        }));
        self.writer.lasting = false;
        statements.extend(self.updates(rights));
        self.writer.variables.truncate(variables);
        (self.writer.processes.split_off(processes), statements.join("; "))
    }

    fn choice(&mut self) -> String {
        let types = [("bool", Type::Bool), ("index", Type::Index), ("nat", Type::Int), ("posreal", Type::Real)];
        let ((type_name, kind), rank) = (self.writer.pick(&types), usize::from(self.writer.chance(20)));
        let variable = Variable { name: "w0".to_owned(), kind, rank, constant: true, own: false };
        self.writer.variables.extend([variable.clone(), variable]);
        format!("choose w0{}: {type_name}", ["", "[j0]"][rank])
    }

    fn updates(&mut self, rights: Rights) -> Vec<String> {
        let wanted = |variable: &Variable| !variable.constant && (variable.own || !rights.own_only);
        let count = self.writer.pick(&[0, 1, 1, 1, 2, 3]);
        let targets = (0..count).filter_map(|_| self.writer.variable(wanted)).unique_by(|v| v.name.clone());
        let mut updates = targets.collect_vec().iter().map(|target| self.update(target, rights)).collect_vec();
        let may_push = !rights.own_only && self.writer.processes.len() > 1 && !self.writer.locations.is_empty();
        if may_push && self.writer.chance(40) {
            let location = self.writer.pick(&self.writer.locations.clone());
            updates.push(format!("q[{}] := {location}", self.writer.processes[1]));
        }
        updates
    }

    fn update(&mut self, target: &Variable, rights: Rights) -> String {
        let fixed = usize::from(rights.own_only);
        let mut subscripts = (0..target.rank).map(|_| self.writer.subscript(1)).collect_vec();
        subscripts[..fixed].fill("i0".to_owned());
        if target.rank == fixed || !self.writer.chance(25) {
            return self.assignment(target, &subscripts, rights);
        }
        let (position, binder) = (self.writer.random.usize(fixed..target.rank), self.writer.processes.len());
        subscripts[position] = format!("i{binder}");
        self.writer.processes.push(format!("i{binder}"));
        let range = match self.writer.random.usize(..3) {
            0 if binder > 0 => " != i0".to_owned(),
            1 => format!(" where {}", self.writer.formula(1)),
            _ => String::new(),
        };
        let assignment = self.assignment(target, &subscripts, rights);
        self.writer.processes.pop();
        format!("forall i{binder}{range}: {assignment}")
    }

    fn assignment(&mut self, target: &Variable, subscripts: &[String], rights: Rights) -> String {
        let value = match target.kind {
            _ if rights.choices && self.writer.chance(8) => "any".to_owned(),
            Type::Real if self.writer.chance(50) => "0".to_owned(),
            kind => self.writer.value(kind, 2),
        };
        match subscripts {
            [] => format!("{} := {value}", target.name),
            _ => format!("{}[{}] := {value}", target.name, subscripts.join(", ")),
        }
    }
}
