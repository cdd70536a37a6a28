# Judges tab-separated rows (property, expectation, details) against throng's JSON, for scripts/check-corpus.

def property($name): first(.properties[]? | select(.name == $name or "line \(.place.line)" == $name)) // {};
def verdict_is(options): if IN(.verdict; options) then "ok" else "MISS" end;

# What a refusal must say, by the words that its listed reason starts with.
def cause: {
  "undeclared name": "no location|unknown name",
  "not a safety problem": "no safety property",
  "not rectangular": "not rectangular",
  "malformed XML": "malformed XML",
  "nonlinear": "not linear",
  "syntax error": "^expected"
}[split(":")[0]] // ".";

def refusal($pattern): if .kind != null and (.message | test($pattern)) then "ok" else "MISS" end;
def vacuity: refusal("no initial state|assumptions are contradictory");

inputs | split("\t") as [$name, $expected, $n, $length]
| ($decided[0] | property($name)) as $found
| ($searched[0] | property($name)) as $run
| $decided[0].error as $error
| ($found
  | if $expected == "refused" then if $error.place.line then $error | refusal($n | cause) else "MISS" end
    elif $expected == "vacuous" then $error | vacuity
    elif $expected == "true" and ($error | vacuity) == "ok" then "open"
    elif $expected == "inductive" and .verdict == "unknown" and .cutoff.applies == false then "open"
    elif IN($expected; "inductive", "safe") then verdict_is("proved")
    elif $expected == "unsafe" then verdict_is("violated")
    elif $expected == "unknown" then verdict_is("proved", "violated", "unknown")
    elif $expected == "violated" then
      if "\($run.trace.n) \($run.trace.length)" == "\($n) \($length)" then verdict_is("violated", "not-inductive", "unknown") else "MISS" end
    elif $expected == "not-inductive" and .verdict == "violated" then if .trace.n > 3 or .trace.length > 12 then "ok" else "MISS" end
    elif $expected == "not-inductive" and $engine == "check" then verdict_is("not-inductive", "unknown")
    elif $expected == "not-inductive" then if .verdict == "unknown" then "open" else verdict_is("proved") end
    elif IN($expected; "true", "maybe-false") and $engine == "prove" and .verdict == "unknown" then "open"
    elif $expected == "true" then verdict_is("proved", "not-inductive", "unknown")
    elif $expected == "maybe-false" and .verdict == "proved" then "open"
    elif IN($expected; "maybe-false", "any") then verdict_is("proved", "violated", "not-inductive", "unknown")
    else "MISS" end) as $result
| ([$found.verdict, $found.reason, $error.message, ($run.trace // empty | "a run with n = \(.n) and length \(.length)")]
  | map(values) | join(", ")) as $seen
| "\($result) \($file) \($name): expected \([$expected, $n, $length] | map(values | select(. != "-")) | join(" ")), got \($seen)"
