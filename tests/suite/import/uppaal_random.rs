//! Random functions with loops, against a direct reading of them that shares nothing with the importer.

use fastrand::Rng;
use itertools::Itertools;
use throng::{Budget, SearchOptions};

use super::uppaal_meaning::model;
use crate::library::chosen_seeds;

/// Each variable with its range. The first three are the array `a`, and the last two belong to the function.
const CELLS: [(&str, i32, i32); 8] = [
    ("a[0]", -4, 9),
    ("a[1]", -4, 9),
    ("a[2]", -4, 9),
    ("k", 0, 3),
    ("g", -20, 20),
    ("r", -99, 99),
    ("i", -1, 4),
    ("t", -20, 20),
];
const GLOBALS: usize = 6;
const RESULT: usize = 5;
const COUNTER: usize = 6;
const OPERATORS: [&str; 17] =
    ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<?", "<", "<=", "==", "!=", "&&", "||"];
/// A loop that has gone round this often never ends, or has met a range error by then.
const FUEL: usize = 5000;

enum Expr {
    Number(i32),
    Read(Target),
    /// `target++`.
    Step(Target),
    Binary(&'static str, Box<[Expr; 2]>),
    Choice(Box<[Expr; 3]>),
    /// `bump(a, value)`, which changes its own copy of the array.
    ByValue(Box<Expr>),
    /// `add(g, value)`, which changes `g`.
    ByReference(Box<Expr>),
}

enum Target {
    Variable(usize),
    Cell(Box<Expr>),
}

enum Statement {
    Assign(Target, Expr),
    If(Expr, Vec<Statement>, Vec<Statement>),
    /// `for (i = start; i < end; i++)`, or the same with `do`.
    Count {
        start: Expr,
        end: Expr,
        tests_last: bool,
        body: Vec<Statement>,
    },
    /// `while (i != end) { body; i = a[i] % 3 }`.
    Chase(i32, Vec<Statement>),
    Return(Expr),
}

fn target(random: &mut Rng, depth: u32) -> Target {
    match random.u32(..8) {
        0 | 1 => Target::Cell(Expr::Read(Target::Variable(COUNTER)).into()),
        2 if depth > 0 => Target::Cell(expr(random, depth - 1).into()),
        2 | 3 => Target::Cell(Expr::Number(random.i32(0..3)).into()),
        _ => Target::Variable([3, 4, 4, 7, 7][random.usize(..5)]),
    }
}

fn expr(random: &mut Rng, depth: u32) -> Expr {
    match random.u32(..if depth == 0 { 6 } else { 16 }) {
        0 | 1 => Expr::Number(random.i32(0..4)),
        2 => Expr::Read(Target::Variable(COUNTER)),
        3..=5 => Expr::Read(target(random, depth)),
        6 => Expr::Step(target(random, 0)),
        7 => Expr::Choice([(); 3].map(|()| expr(random, depth - 1)).into()),
        8 if random.bool() => Expr::ByValue(expr(random, depth - 1).into()),
        8 => Expr::ByReference(expr(random, depth - 1).into()),
        _ => Expr::Binary(OPERATORS[random.usize(..OPERATORS.len())], [(); 2].map(|()| expr(random, depth - 1)).into()),
    }
}

fn block(random: &mut Rng, depth: u32, may_loop: bool) -> Vec<Statement> {
    let statement = |random: &mut Rng| match random.u32(..if depth == 0 { 4 } else { 10 }) {
        0 if depth < 2 && random.bool() => Statement::Return(expr(random, 1)),
        4 | 5 => Statement::If(expr(random, 2), block(random, depth - 1, may_loop), block(random, depth - 1, may_loop)),
        6..=8 if may_loop => Statement::Count {
            start: if random.bool() { Expr::Number(0) } else { Expr::Read(Target::Variable(3)) },
            end: if random.bool() { Expr::Number(3) } else { Expr::Read(target(random, 0)) },
            tests_last: random.u32(..4) == 0,
            body: block(random, depth - 1, false),
        },
        9 if may_loop => {
            let body = vec![Statement::Assign(Target::Variable(7), expr(random, 0))];
            Statement::Chase(random.i32(0..3), body)
        }
        _ => Statement::Assign(target(random, 1), expr(random, 2)),
    };
    (0..random.usize(1..3)).map(|_| statement(random)).collect()
}

impl Target {
    fn text(&self) -> String {
        match self {
            Self::Variable(position) => CELLS[*position].0.to_owned(),
            Self::Cell(subscript) => format!("a[{}]", subscript.text()),
        }
    }
}

impl Expr {
    fn text(&self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Read(target) => target.text(),
            Self::Step(target) => format!("({}++)", target.text()),
            Self::Binary(operator, sides) => format!("({} {operator} {})", sides[0].text(), sides[1].text()),
            Self::Choice(parts) => format!("({} ? {} : {})", parts[0].text(), parts[1].text(), parts[2].text()),
            Self::ByValue(value) => format!("bump(a, {})", value.text()),
            Self::ByReference(value) => format!("add(g, {})", value.text()),
        }
    }
}

fn text(block: &[Statement]) -> String {
    let statement = |statement: &Statement| match statement {
        Statement::Assign(target, value) => format!("{} = {};", target.text(), value.text()),
        Statement::If(test, a, b) => format!("if ({}) {} else {}", test.text(), text(a), text(b)),
        Statement::Count { start, end, tests_last: false, body } => {
            format!("for (i = {}; i < {}; i++) {}", start.text(), end.text(), text(body))
        }
        Statement::Count { start, end, body, .. } => {
            format!("i = {}; do {} while (++i < {});", start.text(), text(body), end.text())
        }
        Statement::Chase(end, body) => format!("while (i != {end}) {{ {} i = a[i] % 3; }}", text(body)),
        Statement::Return(value) => format!("return {};", value.text()),
    };
    format!("{{ {} }}", block.iter().map(statement).join("\n"))
}

/// Why a run of statements ends early.
enum Stop {
    Returns(i32),
    Fails,
}

struct Machine([i32; 8]);

impl Machine {
    fn locate(&mut self, target: &Target) -> Result<usize, Stop> {
        match target {
            Target::Variable(position) => Ok(*position),
            Target::Cell(subscript) => {
                usize::try_from(self.value(subscript)?).ok().filter(|k| *k < 3).ok_or(Stop::Fails)
            }
        }
    }

    fn store(&mut self, position: usize, value: i32) -> Result<(), Stop> {
        let (_, lower, upper) = CELLS[position];
        self.0[position] = value;
        if (lower..=upper).contains(&value) { Ok(()) } else { Err(Stop::Fails) }
    }

    /// The value of an argument or a result that is a plain `int`.
    fn plain(value: i32) -> Result<i32, Stop> {
        i16::try_from(value).map(i32::from).map_err(|_| Stop::Fails)
    }

    fn value(&mut self, expr: &Expr) -> Result<i32, Stop> {
        Ok(match expr {
            Expr::Number(number) => *number,
            Expr::Read(target) => {
                let position = self.locate(target)?;
                self.0[position]
            }
            Expr::Step(target) => {
                let position = self.locate(target)?;
                self.store(position, self.0[position] + 1)?;
                self.0[position] - 1
            }
            Expr::Choice(parts) => {
                let taken = if self.value(&parts[0])? != 0 { 1 } else { 2 };
                self.value(&parts[taken])?
            }
            Expr::ByValue(value) => {
                let sum: i32 = self.0[..3].iter().sum();
                Self::plain(sum - self.value(value).and_then(Self::plain)?.abs())?
            }
            Expr::ByReference(value) => {
                let amount = self.value(value).and_then(Self::plain)?;
                self.store(4, self.0[4] + amount)?;
                self.0[4]
            }
            Expr::Binary("&&", sides) => (self.value(&sides[0])? != 0 && self.value(&sides[1])? != 0).into(),
            Expr::Binary("||", sides) => (self.value(&sides[0])? != 0 || self.value(&sides[1])? != 0).into(),
            Expr::Binary(operator, sides) => {
                let a = self.value(&sides[0])?;
                let b = self.value(&sides[1])?;
                operate(operator, a, b).ok_or(Stop::Fails)?
            }
        })
    }

    fn run(&mut self, block: &[Statement]) -> Result<(), Stop> {
        for statement in block {
            match statement {
                Statement::Assign(target, value) => {
                    let position = self.locate(target)?;
                    let value = self.value(value)?;
                    self.store(position, value)?;
                }
                Statement::If(test, a, b) => {
                    let taken = if self.value(test)? != 0 { a } else { b };
                    self.run(taken)?;
                }
                Statement::Count { start, end, tests_last, body } => {
                    let start = self.value(start)?;
                    self.store(COUNTER, start)?;
                    let mut is_tested = !tests_last;
                    while !is_tested || self.0[COUNTER] < self.value(end)? {
                        self.run(body)?;
                        self.store(COUNTER, self.0[COUNTER] + 1)?;
                        is_tested = true;
                    }
                }
                Statement::Chase(end, body) => {
                    let mut fuel = FUEL;
                    while self.0[COUNTER] != *end {
                        fuel = fuel.checked_sub(1).ok_or(Stop::Fails)?;
                        self.run(body)?;
                        let next = self.value(&Expr::Read(Target::Cell(Expr::Number(self.0[COUNTER]).into())))?;
                        self.store(COUNTER, next % 3)?;
                    }
                }
                Statement::Return(value) => return Err(Stop::Returns(self.value(value)?)),
            }
        }
        Ok(())
    }
}

fn operate(operator: &str, a: i32, b: i32) -> Option<i32> {
    match operator {
        "+" => Some(a + b),
        "-" => Some(a - b),
        "*" => Some(a.wrapping_mul(b)),
        "/" => a.checked_div(b),
        "%" => a.checked_rem(b),
        "&" => Some(a & b),
        "|" => Some(a | b),
        "^" => Some(a ^ b),
        "<<" => a.checked_shl(b.try_into().ok()?),
        ">>" => a.checked_shr(b.try_into().ok()?),
        "<?" => Some(a.min(b)),
        "<" => Some((a < b).into()),
        "<=" => Some((a <= b).into()),
        "==" => Some((a == b).into()),
        _ => Some((a != b).into()),
    }
}

/// Whether the function fails. It runs on a receiver in every other trial, where a sender has set `k`.
fn trial(seed: u64) -> bool {
    let random = &mut Rng::with_seed(seed);
    let mut body = block(random, 2, true);
    body.push(Statement::Return(expr(random, 1)));
    let start = [random.i32(-1..4), random.i32(0..4), random.i32(0..4), random.i32(0..3), random.i32(-3..4), 0, 0, 0];
    let mut machine = Machine(start);
    let fails = match machine.run(&body) {
        Err(Stop::Returns(result)) => machine.store(RESULT, result).is_err(),
        _ => true,
    };

    let [a0, a1, a2, k, g, ..] = start;
    let receives = seed % 2 == 1;
    let text = format!(
        "int[-4, 9] a[3] = {{ {a0}, {a1}, {a2} }}; int[0, 3] k = {}; int[-20, 20] g = {g}; int[-99, 99] r; chan go;
         int bump(int c[3], int v) {{ int s = -abs(v); for (j : int[0, 2]) {{ s += c[j]; c[j] = 0; }} return s; }}
         int add(int[-20, 20] &to, int v) {{ return to += v; }}
         int f() {{ int[-1, 4] i; int[-20, 20] t; {} }}
         process S() {{ state s; init s; trans s -> s {{ sync go!; assign k = {k}; }}; }}
         process P() {{ state u, v; init u; trans u -> v {{ {} assign r = f(); }}; }} system S, P;",
        if receives { 3 } else { k },
        text(&body),
        if receives { "sync go?;" } else { "" },
    );
    let expected = CELLS[..GLOBALS].iter().zip(machine.0).map(|((name, ..), value)| format!("{name} == {value}"));
    let query = if fails { "E<> P.v".to_owned() } else { format!("E<> P.v && {}", expected.format(" && ")) };
    let network = model(&text, &query).load().unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
    let outcome = throng::search(&network, &SearchOptions { max_n: None, depth: 1 }, &Budget::default()).unwrap();
    let lengths = outcome.properties.iter().map(|property| property.finding.trace().map(|trace| trace.length));
    let (reached, stops) = lengths.chain([None]).next_tuple().unwrap();
    assert_eq!((reached.is_some(), stops == Some(0)), (!fails, fails), "seed {seed}: {query}\n{text}");
    fails
}

#[test]
fn a_function_does_what_a_direct_reading_does() {
    let failures = (0..40).filter(|&seed| trial(seed)).count();
    assert!((4..36).contains(&failures), "{failures} of 40 fail, so one side is hardly tested");
}

#[test]
#[ignore = "a long run, with THRONG_SEEDS"]
fn more_functions() {
    chosen_seeds().for_each(|seed| {
        trial(seed);
    });
}
