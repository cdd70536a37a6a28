//! Random small networks, as text.

use std::collections::HashSet;

use fastrand::Rng;
use itertools::Itertools;

use super::expressions::{Features, MEMBERS, Type, Variable, Writer};
use super::sketch::{Item, Sketch};

const DISCRETE_TYPES: [(&str, Type); 12] = [
    ("bool", Type::Bool),
    ("bool", Type::Bool),
    ("bool", Type::Bool),
    ("e0", Type::Enum),
    ("t0", Type::Data),
    ("index", Type::Index),
    ("index", Type::Index),
    ("index", Type::Index),
    ("id", Type::Id),
    ("int", Type::Int),
    ("nat", Type::Int),
    ("posnat", Type::Int),
];
const REAL_TYPES: [&str; 7] = ["clock", "clock", "clock", "real", "real", "nnreal", "posreal"];
const RATES: [&str; 10] =
    ["= 0", "= 1", "= 2", "= -1", "in [1, 2]", "in [0, 1]", "in [-1, 1]", "in [1/2, 3]", ">= 1", "<= 1"];
const SIZES: [&str; 7] = ["N >= 2", "N >= 3", "N <= 2", "N <= 5", "N != 2", "N = 1 or N > 3", "2 * N > 3"];

pub struct Channel {
    pub name: String,
    pub broadcast: bool,
    pub urgent: bool,
    pub subscripted: bool,
}

pub struct Generator {
    pub writer: Writer,
    pub channels: Vec<Channel>,
    pub transitions: usize,
    timed: bool,
    with_default_flow: HashSet<String>,
    items: Vec<Item>,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let mut writer = Writer {
            random: Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)),
            features: Features::default(),
            variables: Vec::new(),
            locations: Vec::new(),
            singles: Vec::new(),
            predicates: Vec::new(),
            processes: Vec::new(),
            lasting: false,
        };
        writer.features = Features {
            quantifiers: writer.chance(55),
            order: writer.chance(20),
            id_arithmetic: writer.chance(15),
            conditionals: writer.chance(30),
            indirection: writer.chance(30),
        };
        let (channels, transitions, with_default_flow, items) = Default::default();
        Self { timed: writer.chance(45), writer, channels, transitions, with_default_flow, items }
    }

    /// A network with no properties.
    pub fn network(&mut self) -> Sketch {
        self.parameters();
        let globals = (0..self.writer.random.usize(..3)).map(|_| self.declare("global", "", false)).collect_vec();
        self.items.extend(globals.into_iter().map(Item::Line));
        let mut members = Vec::new();
        if self.writer.chance(93) {
            self.writer.locations = self.location_names("l");
            self.writer.processes.push("i0".to_owned());
            members.extend((0..self.writer.random.usize(..3)).map(|_| self.declare("var", "", true)));
            members.extend(self.writer.chance(15).then(|| self.declare("const", "", true)));
            self.writer.processes.clear();
        }
        let singles = (0..self.writer.pick(&[0, 0, 0, 0, 1, 1, 2])).map(|k| self.declare_single(k)).collect_vec();
        self.vocabulary();
        if !self.writer.locations.is_empty() {
            self.writer.processes.push("i0".to_owned());
            self.automaton("a0(i0)".to_owned(), &self.writer.locations.clone(), members);
            self.writer.processes.clear();
        }
        for ((name, locations), members) in self.writer.singles.clone().into_iter().zip(singles) {
            self.automaton(name, &locations, members);
        }
        for _ in 0..if self.writer.locations.is_empty() { 2 } else { self.writer.pick(&[0, 0, 0, 0, 1]) } {
            let transition = self.free_transition();
            self.items.push(Item::Line(transition));
        }
        self.restrictions();
        Sketch(std::mem::take(&mut self.items))
    }

    fn line(&mut self, text: impl Into<String>) {
        self.items.push(Item::Line(text.into()));
    }

    fn location_names(&mut self, prefix: &str) -> Vec<String> {
        (0..self.writer.pick(&[2, 2, 3, 3, 4])).map(|k| format!("{prefix}{k}")).collect()
    }

    fn parameters(&mut self) {
        for _ in 0..self.writer.pick(&[0, 0, 0, 1, 1, 2]) {
            let declaration = self.declare("param", "", false);
            self.line(declaration);
        }
        if !self.writer.variables.is_empty() && self.writer.chance(60) {
            let assumption = self.writer.atom(1);
            self.line(format!("assume {assumption}"));
        }
        if self.writer.chance(15) {
            let sizes = self.writer.pick(&SIZES);
            self.line(format!("assume {sizes}"));
        }
    }

    /// Adds a variable to the vocabulary, and returns its declaration.
    fn declare(&mut self, keyword: &str, owner: &str, own: bool) -> String {
        let constant = matches!(keyword, "param" | "const");
        let (type_name, kind) = match self.writer.chance(if self.timed { 60 } else { 5 }) {
            true => (self.writer.pick(&REAL_TYPES[if constant { 3 } else { 0 }..]), Type::Real),
            false => self.writer.pick(&DISCRETE_TYPES),
        };
        self.declare_type(kind);
        let name = format!("v{}", self.writer.variables.len());
        let extra = if self.writer.chance(12) { self.writer.pick(&[1, 1, 2][..if own { 2 } else { 3 }]) } else { 0 };
        let subscripts = if extra == 0 { String::new() } else { format!("[{}]", ["j0", "j1"][..extra].join(", ")) };
        let value = match kind {
            _ if self.writer.chance(if constant { 65 } else { 12 }) => None,
            _ if type_name.starts_with("pos") => Some("1".to_owned()),
            Type::Data => Some("d0".to_owned()),
            Type::Int | Type::Real if !constant && self.writer.chance(80) => Some("0".to_owned()),
            Type::Int | Type::Real => Some(self.writer.pick(&["1", "2", "1 + 2"]).to_owned()),
            _ => Some(self.writer.literal(kind)),
        };
        let rank = extra + usize::from(own);
        self.writer.variables.push(Variable { name: format!("{owner}{name}"), kind, rank, constant, own });
        format!("{keyword} {name}{subscripts}: {type_name}{}", value.map_or(String::new(), |v| format!(" = {v}")))
    }

    fn declare_type(&mut self, kind: Type) {
        let declaration = match kind {
            Type::Enum => format!("enum e0 {{ {} }}", MEMBERS.join(", ")),
            Type::Data => "type t0; param d0: t0".to_owned(),
            _ => return,
        };
        if self.writer.variables.iter().all(|variable| variable.kind != kind) {
            self.line(declaration);
        }
    }

    fn declare_single(&mut self, position: usize) -> Vec<String> {
        let (name, locations) = (format!("s{position}"), self.location_names(["k", "h"][position]));
        let members = self.writer.chance(50).then(|| self.declare("var", &format!("{name}."), false));
        self.writer.singles.push((name, locations));
        members.into_iter().collect()
    }

    fn vocabulary(&mut self) {
        if self.writer.chance(20) {
            self.writer.lasting = true;
            let predicate = self.writer.binding(|writer, i| format!("predicate f0({i}) = {}", writer.formula(1)));
            self.writer.lasting = false;
            self.line(predicate);
            self.writer.predicates.push("f0".to_owned());
        }
        if self.writer.chance(if self.writer.singles.is_empty() { 15 } else { 60 }) {
            let [broadcast, urgent, subscripted] = [45, 25, 25].map(|percent| self.writer.chance(percent));
            let kinds = [(urgent, "urgent "), (broadcast, "broadcast ")].map(|(is, word)| if is { word } else { "" });
            self.line(format!("{}channel c0", kinds.concat()));
            self.channels.push(Channel { name: "c0".to_owned(), broadcast, urgent, subscripted });
        }
    }

    fn automaton(&mut self, head: String, locations: &[String], mut members: Vec<String>) {
        members.extend(self.writer.chance(20).then(|| self.default_flow()).flatten());
        for (k, name) in locations.iter().enumerate() {
            members.push(self.location(name, k == 0));
        }
        // A ring of edges lets every location be reached; the others go anywhere.
        for (source, target) in locations.iter().circular_tuple_windows() {
            members.push(self.edge(source, Some(target)));
        }
        for _ in 0..self.writer.random.usize(..3) {
            let sources = (0..self.writer.pick(&[1, 1, 2])).map(|_| self.writer.pick(locations)).unique().join(", ");
            let target = self.writer.chance(70).then(|| self.writer.pick(locations));
            members.push(self.edge(&sources, target.as_ref()));
        }
        self.items.push(Item::Automaton { head, members });
    }

    /// A real that the present automaton may give a rate.
    fn flowing(&mut self) -> Option<String> {
        let own = self.writer.processes.first().cloned();
        let most = usize::from(own.is_some());
        let variable = self.writer.variable(|v| v.kind == Type::Real && !v.constant && v.rank <= most)?;
        Some(if variable.rank == 0 { variable.name } else { format!("{}[{}]", variable.name, own?) })
    }

    fn flow(&mut self) -> Option<String> {
        let cell = self.flowing().filter(|_| self.timed)?;
        Some(format!("flow {cell}' {}", self.writer.pick(&RATES)))
    }

    fn default_flow(&mut self) -> Option<String> {
        let flow = self.flow()?;
        self.with_default_flow.insert(flow.split('\'').next()?.to_owned()).then_some(flow)
    }

    fn lasting_formula(&mut self) -> String {
        self.writer.lasting = true;
        let formula = self.writer.formula(1);
        self.writer.lasting = false;
        formula
    }

    fn time_limit(&mut self) -> Option<String> {
        let (cell, bound) = (self.flowing()?, self.writer.pick(&["1", "2", "3", "5/2"]));
        Some(match self.writer.random.usize(..10) {
            0..=2 => format!("invariant {cell} <= {bound}"),
            3 => format!("invariant {cell} < {bound}"),
            4 => format!("invariant {cell} <= {bound}; stop {cell} {} {bound}", self.writer.pick(&[">=", "=", ">"])),
            5 => format!("invariant {cell} <= {bound} or {cell} {} {bound} + 1", self.writer.pick(&[">=", ">"])),
            6 => format!("invariant {cell} != {bound}"),
            7 => format!("stop {cell} >= {bound} and {}", self.lasting_formula()),
            _ => format!("stop {cell} {} {bound}", self.writer.pick(&[">=", "=", ">"])),
        })
    }

    fn location(&mut self, name: &str, is_first: bool) -> String {
        let initial = if is_first || self.writer.chance(6) { "initial " } else { "" };
        let urgency = if self.writer.chance(10) { self.writer.pick(&["urgent ", "committed "]) } else { "" };
        let parts = [
            self.writer.chance(40).then(|| self.flow()).flatten(),
            self.writer.chance(50).then(|| self.time_limit()).flatten(),
            (!is_first && self.writer.chance(12)).then(|| format!("invariant {}", self.lasting_formula())),
            (self.timed && self.writer.chance(8)).then(|| format!("stop {}", self.lasting_formula())),
        ];
        format!("{initial}{urgency}location {name} {{ {} }}", parts.into_iter().flatten().join("; "))
    }

    fn restrictions(&mut self) {
        for (keyword, percent) in [("initially", 10), ("constraint", 8), ("stop", if self.timed { 10 } else { 0 })] {
            if self.writer.chance(percent) {
                self.writer.lasting = true;
                let quantifier = self.writer.pick(&["forall", "exists"]);
                let formula = self.writer.quantified(quantifier, 1);
                self.writer.lasting = false;
                self.line(format!("{keyword} {formula}"));
            }
        }
        if let Some(flow) = self.writer.chance(15).then(|| self.default_flow()).flatten() {
            self.line(flow);
        }
    }
}
