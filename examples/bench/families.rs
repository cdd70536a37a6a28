//! Models of any size, one family for each kind of model. All their properties are true.

/// A model with one parameter, `D`, and the files that go with it.
pub struct Generated {
    /// Names and texts. The model comes first.
    pub files: Vec<(&'static str, String)>,
    /// The name of its file of queries, if one has to be named.
    pub queries: Option<&'static str>,
}

pub struct Family {
    pub name: &'static str,
    /// What its size counts.
    pub unit: &'static str,
    /// The usual size.
    pub size: usize,
    pub generate: fn(usize) -> Generated,
}

pub const FAMILIES: [Family; 12] = [
    Family { name: "timed", unit: "locations", size: 5, generate: |k| Pipeline { locations: k, ..USUAL }.model() },
    Family { name: "timed", unit: "shortcuts", size: 7, generate: |k| Pipeline { shortcuts: k, ..USUAL }.model() },
    Family { name: "timed", unit: "variables", size: 2, generate: |k| Pipeline { variables: k, ..USUAL }.model() },
    Family { name: "timed", unit: "properties", size: 4, generate: |k| Pipeline { properties: k, ..USUAL }.model() },
    Family { name: "affine flows", unit: "modes", size: 2, generate: heater },
    Family { name: "SpaceEx", unit: "tanks", size: 1, generate: tanks },
    Family { name: "counts", unit: "stages", size: 2, generate: semaphore },
    Family { name: "ring", unit: "stages", size: 2, generate: ring },
    Family { name: "kinds", unit: "stages", size: 2, generate: clients },
    Family { name: "UPPAAL", unit: "locations", size: 3, generate: uppaal },
    Family { name: "progress", unit: "stages", size: 2, generate: worker },
    Family { name: "Quartz", unit: "pauses", size: 2, generate: quartz },
];

fn one_file(name: &'static str, text: String) -> Generated {
    Generated { files: vec![(name, text)], queries: None }
}

/// The lines that `line` makes of `numbers`.
fn each(numbers: impl IntoIterator<Item = usize>, line: impl Fn(usize) -> String) -> String {
    numbers.into_iter().map(|number| line(number) + "\n").collect()
}

/// A timed pipeline of stages, of which all but the first are behind one lock.
pub struct Pipeline {
    pub locations: usize,
    /// Transitions besides the one from each stage to the next.
    pub shortcuts: usize,
    pub variables: usize,
    pub properties: usize,
}

pub const USUAL: Pipeline = Pipeline { locations: 5, shortcuts: 2, variables: 2, properties: 4 };

impl Pipeline {
    pub fn model(&self) -> Generated {
        let variables = each(0..self.variables, |v| format!("var v{v}: int = 0"));
        let locations = each(1..self.locations, |k| format!("location s{k} {{ invariant x[i] <= D + {} }}", k % 7));
        let steps = each(1..self.locations, |k| self.step(k));
        let shortcuts = each(0..self.shortcuts, |k| {
            let edge = format!("s{} -> s{}", self.stage(k), self.stage(7 * k + 3));
            format!("transition t{k}: {edge} {{ when x[i] >= 1/{}; x[i] := 0 }}", k + 2)
        });
        let properties = each(1..self.properties - 1, |k| self.property(k));
        let counted: Vec<String> = (0..self.variables).map(|v| format!("v{v}[i] >= 0")).collect();
        let text = format!(
            "param D: real = 2
            global owner: index = none
            automaton worker(i) {{
            var x: clock = 0
            initial location s0
            {variables}{locations}transition s0 -> s1 {{ when owner = none; owner := i; x[i] := 0 }}
            {steps}{shortcuts}}}
            lemma held: forall i: q[i] != s0 implies owner = i
            {properties}property counted: forall i: {}",
            counted.join(" and ")
        );
        one_file("model.rha", text)
    }

    /// Some stage behind the lock.
    fn stage(&self, k: usize) -> usize {
        1 + k % (self.locations - 1)
    }

    fn step(&self, from: usize) -> String {
        let counters = (0..self.variables).filter(|&v| self.stage(v) == from);
        let counts = each(counters, |v| format!("v{v}[i] := v{v}[i] + 1"));
        let to = (from + 1) % self.locations;
        let release = if to == 0 { "owner := none" } else { "" };
        format!("transition s{from} -> s{to} {{ when x[i] >= 1; x[i] := 0; {counts}{release} }}")
    }

    fn property(&self, k: usize) -> String {
        let stage = self.stage(k);
        if k.is_multiple_of(2) {
            let bounds = format!("v{}[i] >= -{k} and x[i] <= {}", k % self.variables, 8 + k);
            format!("property p{k}: forall i: q[i] = s{stage} implies {bounds}")
        } else {
            format!("property p{k}: forall i, j: q[i] = s{stage} and q[j] = s{} implies i = j", self.stage(3 * k))
        }
    }
}

/// Rooms whose heaters go through their settings in turn.
fn heater(modes: usize) -> Generated {
    let locations = each(0..modes, |k| {
        let initial = if k == 0 { "initial" } else { "" };
        format!("{initial} location m{k} {{ flow T[i]' = {}/{modes} - T[i] / 10; invariant t[i] <= 2 }}", modes + k)
    });
    let steps = each(0..modes, |k| format!("transition m{k} -> m{} {{ when t[i] >= 1; t[i] := 0 }}", (k + 1) % modes));
    let text = format!(
        "param D: real = 25
        automaton room(i) {{
        var T: real = 15
        var t: clock = 0
        {locations}{steps}}}
        property bearable: forall i: 5 <= T[i] <= D"
    );
    one_file("model.rha", text)
}

/// Tanks that fill and drain, each by itself.
fn tanks(count: usize) -> Generated {
    let levels = each(0..count, |k| format!(r#"<param name="x{k}" type="real" dynamics="any"/>"#));
    let binds = each(0..count, |k| {
        format!(r#"<bind component="tank" as="t{k}"><map key="x">x{k}</map><map key="D">D</map></bind>"#)
    });
    let model = format!(
        r#"<sspaceex xmlns="http://www-verimag.imag.fr/xml-namespaces/sspaceex" version="0.2">
        <component id="tank">
        <param name="x" type="real" dynamics="any"/><param name="D" type="real" dynamics="const"/>
        <location id="1" name="fill"><invariant>x &lt;= D</invariant><flow>1 &lt;= x' &lt;= 2</flow></location>
        <location id="2" name="drain"><invariant>x &gt;= 1</invariant><flow>x' == -1</flow></location>
        <transition source="1" target="2"><guard>x &gt;= 5</guard></transition>
        <transition source="2" target="1"><guard>x &lt;= 2</guard></transition>
        </component>
        <component id="plant"><param name="D" type="real" dynamics="const"/>
        {levels}{binds}</component></sspaceex>"#
    );
    let starts: String = (0..count).map(|k| format!(" & loc(t{k}) == fill & x{k} == 1")).collect();
    let spills: Vec<String> = (0..count).map(|k| format!("x{k} > 10")).collect();
    let configuration =
        format!("system = plant\ninitially = \"D == 8{starts}\"\nforbidden = \"{}\"", spills.join(" | "));
    Generated { files: vec![("model.xml", model), ("model.cfg", configuration)], queries: None }
}

/// The locations `s1` to `s{stages}`, each with this body.
fn stage_locations(stages: usize, body: &str) -> String {
    each(1..=stages, |k| format!("location s{k} {body}"))
}

/// The transitions from each of those to the next, each with this body.
fn stage_steps(stages: usize, body: &str) -> String {
    each(1..stages, |k| format!("transition s{k} -> s{} {body}", k + 1))
}

/// A semaphore in front of a pipeline.
fn semaphore(stages: usize) -> Generated {
    let text = format!(
        "param D: int = 8
        global free: int = 8
        automaton process(i) {{
        initial location idle
        {}transition idle -> s1 {{ when free > 0; free := free - 1 }}
        {}transition s{stages} -> idle {{ free := free + 1 }}
        }}
        property few: count(i: q[i] != idle) <= D
        lemma balance: free + count(i: q[i] != idle) = 8 and free >= 0",
        stage_locations(stages, ""),
        stage_steps(stages, "")
    );
    one_file("model.rha", text)
}

/// A token on a ring, whose holder goes through timed stages.
fn ring(stages: usize) -> Generated {
    let text = format!(
        "param D: real = 3
        global turn: index = 1
        automaton station(i) {{
        var x: clock = 0
        initial location idle
        {}transition idle -> s1 {{ when turn = i; x[i] := 0 }}
        {}transition s{stages} -> idle {{ turn := succ(i) }}
        }}
        property apart: forall i: succ(i) != i and q[i] != idle implies q[succ(i)] = idle
        property brief: forall i: q[i] != idle implies x[i] <= 4
        lemma holder: forall i: q[i] != idle implies turn = i",
        stage_locations(stages, "{ invariant x[i] <= D }"),
        stage_steps(stages, "{ when x[i] >= 1; x[i] := 0 }")
    );
    one_file("model.rha", text)
}

/// Clients that each keep a server while they go through their stages.
fn clients(stages: usize) -> Generated {
    let text = format!(
        "param D: int = 1
        automaton server(s) {{
        var serving: client = none
        initial location up
        }}
        automaton client(c) {{
        var host: server = none
        var fee: int = 0
        initial location idle
        {}transition idle -> s1 with s in server {{ when serving[s] = none; serving[s] := c; host[c] := s }}
        {}transition s{stages} -> idle {{ serving[host[c]] := none; host[c] := none }}
        }}
        property private: forall a, b in client: a != b and host[a] != none implies host[a] != host[b]
        property paid: forall a in client: fee[a] >= 0
        lemma served: forall a in client: host[a] != none implies serving[host[a]] = a",
        stage_locations(stages, ""),
        stage_steps(stages, "{ fee[c] := D }")
    );
    one_file("model.rha", text)
}

/// Three instances of a template with timed stages behind a lock.
fn uppaal(stages: usize) -> Generated {
    let locations: String = (1..=stages).map(|k| format!(", s{k} {{ x <= D }}")).collect();
    let steps = each(1..stages, |k| format!("s{k} -> s{} {{ guard x >= 1; assign x = 0; }},", k + 1));
    let model = format!(
        "const int N = 3;
        const int D = 2;
        typedef int[1, N] id_t;
        int[0, N] owner;
        process P(const id_t id) {{
        clock x;
        state idle{locations};
        init idle;
        trans idle -> s1 {{ guard owner == 0; assign owner = id, x = 0; }},
        {steps}s{stages} -> idle {{ assign owner = 0; }};
        }}
        system P;"
    );
    let queries = "A[] forall (i : id_t) P(i).idle or owner == i\nA[] P(1).s1 imply P(1).x <= 3\n".to_owned();
    Generated { files: vec![("model.xta", model), ("model.q", queries)], queries: Some("model.q") }
}

/// Workers with a deadline in each stage.
fn worker(stages: usize) -> Generated {
    let text = format!(
        "param D: real = 3
        automaton worker(i) {{
        var x: clock = 0
        initial location idle
        {}transition idle -> s1 {{ x[i] := 0 }}
        {}transition s{stages} -> idle
        }}
        property moves: not deadlock
        property finishes: forall i: q[i] = s{stages} leadsto q[i] = idle within D
        lemma timed: forall i: x[i] >= 0 and (finishes.pending[i] implies q[i] = s{stages} and finishes.waited <= x[i])",
        stage_locations(stages, "{ invariant x[i] <= 2 }"),
        stage_steps(stages, "{ when x[i] >= 1; x[i] := 0 }")
    );
    one_file("model.rha", text)
}

/// A loop that counts up or down at each pause, within bounds.
fn quartz(pauses: usize) -> Generated {
    let steps = each(0..pauses, |k| {
        format!(
            "if (up & level < D) next(level) = level + 1; else if (level > 0) next(level) = level - 1; p{k}: pause;"
        )
    });
    let text = format!(
        "macro D = 5;
        module Lift(bool ?up, int level) {{
        loop {{ {steps} }} || loop {{ inside: assert(0 <= level & level <= 7); pause; }}
        }}"
    );
    one_file("model.qrz", text)
}
