//! Passel's format, and the faults of the original tool.

use super::Model;

/// Modes `a`, where `x` rises to 2, `b` and `c`.
pub fn model(declarations: &str, transitions: &str, properties: &[&str]) -> Model {
    let properties: String = properties.iter().map(|one| format!("<property type='safety' equn='{one}'/>\n")).collect();
    let text = format!(
        "<holism>
           <parameter name='N' type='index'/>
           <variable name='g' type='index' update_type='Discrete' initially='g == 0'/>
           {declarations}
           <automaton name='one of many'>
             <variable name='x[i]' type='NNReal' update_type='Continuous' initially='x[i] == 0'/>
             <variable name='seq[i]' type='integer' update_type='discrete'/>
             <initial equn='forall i seq[i] = 0'/>
             <mode id='1' name='a' initial='True'>
               <dai equn='x[i]_dot = 1'/> <invariant equn='x[i] &lt;= 2'/> <stop equn='x[i] >= 2'/>
             </mode>
             <mode id='2' name='b' initial='False'/>
             <mode id='3' name='c'/>
             {transitions}
           </automaton>
           {properties}
         </holism>"
    );
    Model::new("model.xml", text)
}

/// A transition from `a` to `b`.
pub fn step(tag: &str, formula: &str) -> String {
    format!("<transition source='a' destination='b'><{tag} equn=\"{formula}\"/></transition>")
}

#[test]
fn a_stop_does_not_hold_a_process_back() {
    let model = model("", &step("guard", "true"), &["forall i (q[i] == b implies x[i] == 2)", "forall i x[i] &lt;= 2"]);
    assert_eq!(model.runs(), [Some((1, 1)), None]);
    assert_eq!(model.proofs(), [false, true]);
}

#[test]
fn decimals_are_exact_and_ids_mix_with_reals() {
    assert_eq!(model("", "", &["5.5 > 5 and 1 / 2 == 0.5", "forall i (i > 0.5)"]).proofs(), [true, true]);
}

#[test]
fn operators_bind_as_passel_has_them() {
    for (formula, holds) in [
        ("false implies false implies false", false),
        ("true or true implies false", false),
        ("true xor true and false", true),
        ("1 &lt; 2 == 2 &lt; 3", true),
        ("if true then true else true and false", false),
        ("forall i j i ~= j", false),
        ("not (exists i j (i == j))", true),
        ("(ToReal N) >= 1 &amp;&amp; !false", true),
    ] {
        assert_eq!(model("", "", &[formula]).proofs(), [holds], "{formula}");
    }
}

#[test]
fn only_cells_primed_in_the_selected_branch_change() {
    let action = "(g != 0 implies seq[i]' = 7) and (if (g == 0) then (x[i]' = 0) else (g' = 0))";
    let model = model("", &step("action", action), &["g == 0 and (forall i seq[i] == 0)"]);
    assert_eq!(model.proofs(), [true]);
    model.assert_exports(&["seq[i] := if g != 0 then 7 else seq[i]"]);
    assert_eq!(model.replacing("seq[i]' = 7", "seq[i]' > 7").proofs(), [true]);
}

#[test]
fn an_action_is_a_relation() {
    let runs = |action| model("", &step("action", action), &["forall i q[i] != b", "forall i seq[i] != 3"]).runs();
    assert_eq!(runs("g == i"), [None, None]);
    assert_eq!(runs("seq[i]' = 3 and seq[i]' = 4"), [None, None]);
    assert_eq!(runs("seq[i]' = 7 / 2"), [None, None]);
    assert_eq!(runs("seq[i]' > 1 and seq[i]' &lt; 3"), [Some((1, 1)), None]);
    assert_eq!(runs("seq[i]' = 1 or seq[i]' = 3"), [Some((1, 1)), Some((1, 1))]);
    assert_eq!(runs("exists k (k != i and g' = k and seq[g']' = 3)"), [Some((2, 1)), Some((2, 1))]);
    assert_eq!(runs("seq[i]' = 1 and seq[1]' = 3"), [Some((2, 1)), Some((2, 1))]);
    assert_eq!(runs("g' = N + 1"), [None, None]);
}

#[test]
fn an_action_may_write_the_rows_of_others() {
    let untouched = ["forall i (q[i] == a implies seq[i] == 0)"];
    assert_eq!(model("", &step("action", "seq[i + 1]' = 1"), &untouched).runs(), [Some((2, 1))]);
    assert_eq!(model("", &step("uguard", "seq[j]' >= 1"), &untouched).runs(), [Some((2, 1))]);
    assert_eq!(model("", &step("uguard", "q[j]' = c"), &["forall i q[i] != c"]).runs(), [Some((2, 1))]);
    assert_eq!(model("", &step("uguard", "false"), &["forall i q[i] != b"]).runs(), [Some((1, 1))]);
}

#[test]
fn ends_are_lists_of_names_or_ids() {
    let runs = |transition| model("", transition, &["forall i q[i] != b", "forall i q[i] != c"]).runs();
    assert_eq!(runs("<transition source='a, c'/>"), [None, None]);
    assert_eq!(runs("<transition source='1' destination='2,c'/>"), [Some((1, 1)), Some((1, 1))]);
    model("", "<transition source='a' destination='b, d'/>", &[]).assert_refused("no location `d`", "d'");
}

#[test]
fn a_transition_with_no_source_belongs_to_no_process() {
    let global = "<transition><action equn=\"g' = 1\"/></transition>";
    assert_eq!(model(global, "", &["g == 0"]).runs(), [Some((1, 1))]);
    model(&global.replace("= 1", "= i"), "", &[]).assert_refused("unknown name `i`", "i\"");
}

#[test]
fn a_zero_rate_freezes_only_its_own_variable() {
    let clock = "<variable name='now' type='real' update_type='continuous' initially='now = 0'/>";
    let model = model(clock, "", &["now == 0", "forall i x[i] == 0"]);
    assert_eq!(model.runs(), [None, Some((1, 0))]);
    assert_eq!(model.replacing("x[i]_dot = 1", "x[i]_dot = 0 and 1 &lt;= now_dot").runs(), [Some((1, 0)), None]);
}

#[test]
fn equations_define_parameters_which_can_still_be_set() {
    let parameters = "<parameter name='fast' type='real' assumption='fast == slow * slow'/>
        <parameter name='slow' type='real'/> <parameter name='k' type='integer' value='3'/>
        <assumption equn='2 * slow + 1 = k and N == 2 and gap == fast / N'/>";
    let model = model(parameters, "", &["fast == 1 and gap == 0.5"]).replacing("_dot = 1", "_dot = fast");
    assert_eq!(model.proofs(), [true]);
    model.assert_exports(&["`gap` is not declared"]);
    model.replacing("and N == 2", "").assert_refused("is not a number", "fast / N");
    assert_eq!(model.replacing("fast == 1 and gap == 0.5", "fast == 4").with_value("k", "5").proofs(), [true]);
}

#[test]
fn an_assumption_about_variables_holds_in_every_state() {
    let model = model("<assumption equn='g &lt;= 1'/>", &step("action", "g' = i"), &["g != 2"]);
    assert_eq!(model.runs(), [None]);
    model.replacing("g &lt;= 1", "N == 0").assert_has_no_initial_state();
}

#[test]
fn a_name_with_a_subscript_is_another_name() {
    let parameters = "<parameter name='x' type='real' value='9'/> <parameter name='q' type='real' value='1'/>
        <parameter name='a' type='real' value='2'/>";
    let model = model(parameters, "", &["forall i (x[i] &lt; x and q == 1 and q[i] == a and x[i] &lt;= a)"]);
    assert_eq!(model.proofs(), [true]);
    model.replacing("q == 1", "seq == 1").assert_refused("write `seq[i]`", "seq == 1");
}

#[test]
fn properties_keep_their_numbers_when_one_is_skipped() {
    let others = "<property type='eventually' equn='g == 1'/> <property type='bad' equn='exists i j (q[i] = q[j])'/>";
    model(others, "", &["true"]).assert_exports(&["property 2: forall i, j", "property 3: true"]);
    assert_eq!(model("<property type='bad' equn='exists i j (q[i] = q[j])'/>", "", &[]).runs(), [Some((2, 0))]);
    model("<property type='termination'/>", "", &[]).assert_refused("no safety property", "termination");
}

#[test]
fn properties_are_numbered_in_file_order_wherever_they_stand() {
    let inside = "<property type='safety' equn='g == 1'/>";
    assert_eq!(model("", inside, &["g == 0"]).proofs(), [false, true]);
    assert_eq!(model(inside, "", &["g == 0"]).proofs(), [false, true]);
}

#[test]
fn the_automaton_may_share_its_name_with_a_subscript() {
    let properties = ["forall k (k == g implies q[g] == b and q[k] == b)", "forall k (k == g implies q[g] == a)"];
    for name in ["g", "i", "k", "N"] {
        let model = model("", &step("action", "g' = i"), &properties).replacing("one of many", name);
        assert_eq!(model.runs(), [None, Some((1, 1))], "{name}");
    }
}

#[test]
fn a_mode_may_be_called_n() {
    let model = model("", "<transition source='a' destination='N'/>", &["forall i (q[i] != N or N == 1)"]);
    assert_eq!(model.replacing("name='c'", "name='N'").runs(), [Some((2, 1))]);
}

#[test]
fn faults_are_located_through_entities() {
    let with = |transitions: &str| model("", transitions, &["true"]);
    with(&step("guard", "1 &lt; 2 &amp;&amp; &#103; &gt; oops")).assert_refused("unknown name `oops`", "oops");
    with(&step("guard", "1 &lt; 2 and and")).assert_refused("expected an expression", "and\"");
    with(&step("guard", "sin(x[i]) > 0")).assert_refused("`sin` is not linear", "sin");
    with(&step("guard", "g % 2 == 0")).assert_refused("`%` is not supported", "%");
    with(&step("action", "N' = 2")).assert_refused("cannot change", "N'");
    with(&step("gaurd", "true")).assert_refused("<gaurd> is not supported", "gaurd");
    with("<mode").assert_refused("malformed XML", "<");
    with("").replacing("_dot = 1", "_dot = -x[i]_dot").assert_refused("no bound on one rate", "x[i]_dot");
    with("").replacing("_dot = 1", "_dot > 1").assert_refused("no bound on one rate", "x[i]_dot");
    with("").replacing("'safety'", "'safety' format='smt'").assert_refused("SMT-LIB", "smt");
    with("<transition source='a' destinaton='b'/>").assert_exports(&["`destinaton` means nothing"]);
}

#[test]
fn an_action_may_choose_a_location() {
    let properties = ["forall i q[i] != b", "forall i q[i] != c"];
    let runs = |transition: String| model("", &transition, &properties).runs();
    let stays = |action| step("action", action).replace(" destination='b'", "");
    assert_eq!(runs(stays("q[i]' = a or q[i]' = c")), [None, Some((1, 1))]);
    assert_eq!(runs(stays("q[i]' != c")), [Some((1, 1)), None]);
    assert_eq!(runs(step("action", "exists j (q[j]' = c)")), [Some((2, 1)), Some((2, 1))]);
    assert_eq!(runs(step("uguard", "q[j]' = c or q[j]' = q[j]")), [Some((1, 1)), Some((2, 1))]);
}

#[test]
fn a_mode_may_share_its_name_with_a_local_and_a_global() {
    let variables = "<variable name='b[i]' type='boolean' update_type='discrete'/>
        <variable name='b' type='integer' update_type='discrete'/>";
    let model = model(variables, &step("guard", "b[i] and b == 2"), &["forall i q[i] != b"]);
    assert_eq!(model.runs(), [Some((1, 1))]);
}

#[test]
fn the_destination_must_agree_with_an_action_that_moves_everyone() {
    let runs = |action| model("", &step("action", action), &["forall i q[i] != b", "forall i q[i] != c"]).runs();
    assert_eq!(runs("forall j (q[j] == a implies q[j]' = c)"), [None, None]);
    assert_eq!(runs("forall j (j != i implies q[j]' = c)"), [Some((1, 1)), Some((2, 1))]);
}

#[test]
fn a_name_that_rha_cannot_spell_is_refused() {
    for name in ["a`b", "g\u{fffd}n\u{fffd}ral"] {
        let model = model("", &format!("<mode id='4' name='{name}'/>"), &["true"]);
        assert!(model.load().unwrap_err().message().starts_with("a name cannot hold"), "{name}");
    }
}
