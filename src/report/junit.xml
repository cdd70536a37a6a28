<?xml version="1.0" encoding="UTF-8"?>
{% macro number(suite, problem) %}{{ suite.cases | selectattr("problem", "eq", problem) | length }}{% endmacro %}
<testsuites name="throng" time="{{ seconds }}">
{% for suite in suites %}
  <testsuite name="{{ suite.name }}" tests="{{ suite.cases | length }}" failures="{{ number(suite, "failure") }}" errors="{{ number(suite, "error") }}" skipped="{{ number(suite, "skipped") }}" time="{{ suite.seconds }}">
  {% for case in suite.cases %}
    {% if case.problem %}
    <testcase classname="{{ suite.name }}" name="{{ case.name }}">
      <{{ case.problem }} message="{{ case.message }}">{{ case.details }}</{{ case.problem }}>
    </testcase>
    {% else %}
    <testcase classname="{{ suite.name }}" name="{{ case.name }}"/>
    {% endif %}
  {% endfor %}
  </testsuite>
{% endfor %}
</testsuites>
