//! Random formulas about counts and neighbours, each with its text and with its own reading in plain Rust.

use std::rc::Rc;

use fastrand::Rng;

/// Two flags of each process, and the parameter `K`.
#[derive(Clone, Debug)]
pub struct State {
    pub n: i64,
    /// Bit `i` is the flag of process `i`.
    pub flags: [u32; 2],
    pub k: i64,
}

pub const FLAGS: [&str; 2] = ["a", "b"];

/// The second argument has the processes in scope, the outermost first.
type Reading<T> = Rc<dyn Fn(&State, &[i64]) -> T>;

#[derive(Clone)]
pub struct Piece<T> {
    pub text: String,
    pub value: Reading<T>,
}

fn piece<T>(text: String, value: impl Fn(&State, &[i64]) -> T + 'static) -> Piece<T> {
    Piece { text, value: Rc::new(value) }
}

/// For each process in turn as the innermost.
fn each<'a>(body: &'a Piece<bool>, state: &'a State, scope: &'a [i64]) -> impl Iterator<Item = bool> + 'a {
    (1..=state.n).map(move |process| (body.value)(state, &[scope, &[process]].concat()))
}

pub struct Writer(pub Rng);

impl Writer {
    /// One of the `scope` processes, mostly the innermost, or a neighbour of it.
    fn process(&mut self, scope: usize) -> Piece<i64> {
        let position = if self.0.u8(..3) > 0 { scope - 1 } else { self.0.usize(..scope) };
        match self.0.u8(..12) {
            0 => piece(format!("succ(i{position})"), move |state, scope| scope[position] % state.n + 1),
            1 => piece(format!("pred(i{position})"), move |state, scope| (scope[position] + state.n - 2) % state.n + 1),
            _ => piece(format!("i{position}"), move |_, scope| scope[position]),
        }
    }

    /// A formula about the processes in scope, of which there is at least one.
    pub fn local(&mut self, scope: usize, depth: usize) -> Piece<bool> {
        let id = self.process(scope);
        let other = self.0.usize(..scope);
        match self.0.u8(..14) {
            0..=4 if depth > 0 => self.connect(|this| this.local(scope, depth - 1)),
            5 if scope > 1 => {
                piece(format!("{} = i{other}", id.text), move |s, scope| (id.value)(s, scope) == scope[other])
            }
            6 if scope > 1 => {
                piece(format!("{} < i{other}", id.text), move |s, scope| (id.value)(s, scope) < scope[other])
            }
            7 if depth > 0 && scope < 3 => self.quantified(scope, depth - 1),
            _ => {
                let flag = self.0.usize(..2);
                let wanted = self.0.u8(..3) > 0;
                let text = format!("{}{}[{}]", if wanted { "" } else { "not " }, FLAGS[flag], id.text);
                piece(text, move |state, scope| (state.flags[flag] >> (id.value)(state, scope) & 1 == 1) == wanted)
            }
        }
    }

    fn connect(&mut self, mut part: impl FnMut(&mut Self) -> Piece<bool>) -> Piece<bool> {
        let [left, right] = [part(self), part(self)];
        let (word, connect): (_, fn(bool, bool) -> bool) = match self.0.u8(..3) {
            0 => ("and", |a, b| a && b),
            1 => ("or", |a, b| a || b),
            _ => ("implies", |a, b| !a || b),
        };
        let text = format!("({} {word} {})", left.text, right.text);
        piece(text, move |state, scope| connect((left.value)(state, scope), (right.value)(state, scope)))
    }

    /// What picks a neighbour of the innermost of `scope` processes as the next one.
    fn neighbour(&mut self, scope: usize) -> Piece<bool> {
        let [from, to] = [scope - 1, scope];
        match self.0.u8(..4) {
            0 => piece(format!("i{to} = i{from} + 1"), move |_, ids| ids[to] == ids[from] + 1),
            1 => piece(format!("i{to} + 1 = i{from}"), move |_, ids| ids[to] + 1 == ids[from]),
            2 => piece(format!("adjacent(i{from}, i{to})"), move |state, ids| ids[to] == ids[from] % state.n + 1),
            _ => piece(format!("adjacent(i{to}, i{from})"), move |state, ids| ids[from] == ids[to] % state.n + 1),
        }
    }

    fn quantified(&mut self, scope: usize, depth: usize) -> Piece<bool> {
        let range = if scope > 0 && self.0.bool() { self.neighbour(scope) } else { piece("true".into(), |_, _| true) };
        let body = self.local(scope + 1, depth);
        if self.0.u8(..3) > 0 {
            let text = format!("(forall i{scope}: {} implies {})", range.text, body.text);
            piece(text, move |s, scope| each(&range, s, scope).zip(each(&body, s, scope)).all(|(a, b)| !a || b))
        } else {
            let text = format!("(exists i{scope}: {} and {})", range.text, body.text);
            piece(text, move |s, scope| each(&range, s, scope).zip(each(&body, s, scope)).any(|(a, b)| a && b))
        }
    }

    fn number(&mut self, scope: usize) -> Piece<i64> {
        match self.0.u8(..10) {
            0 => piece("N".into(), |state, _| state.n),
            1 => piece("K".into(), |state, _| state.k),
            2 => piece("(N - K)".into(), |state, _| state.n - state.k),
            3 => {
                let [left, right] = [self.count(scope), self.number(scope)];
                let text = format!("({} + {})", left.text, right.text);
                piece(text, move |state, scope| (left.value)(state, scope) + (right.value)(state, scope))
            }
            _ => self.count(scope),
        }
    }

    fn count(&mut self, scope: usize) -> Piece<i64> {
        let body = self.local(scope + 1, 1);
        let text = format!("count(i{scope}: {})", body.text);
        piece(text, move |state, scope| each(&body, state, scope).filter(|&holds| holds).count() as i64)
    }

    /// A comparison of counts, a quantified formula, or a few of those.
    pub fn claim(&mut self, scope: usize, depth: usize) -> Piece<bool> {
        match self.0.u8(..10) {
            0..=3 if depth > 0 => self.connect(|this| this.claim(scope, depth - 1)),
            4 | 5 => self.quantified(scope, 2),
            _ => {
                let [left, right] = [self.count(scope), self.number(scope)];
                let slack = self.0.i64(-1..=1);
                let text = format!("{} <= {} + {slack}", left.text, right.text);
                piece(text, move |state, scope| (left.value)(state, scope) <= (right.value)(state, scope) + slack)
            }
        }
    }
}
