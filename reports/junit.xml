{%- macro counts(tests) -%}
tests="{{ tests | length }}"
{%- for attribute, element in [["failures", "failure"], ["errors", "error"], ["skipped", "skipped"]] %} {{ attribute }}="{{ tests | selectattr("element", "eq", element) | list | length }}"{% endfor %}
{%- endmacro -%}
<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="breakeven">
{%- for bench, tests in suites | items %}
  <testsuite name="{{ bench }}" {{ counts(tests) }}>
  {%- for test in tests %}
    <testcase classname="{{ bench }}" name="{{ test.name }}" time="{{ test.seconds }}">
      {%- if test.element %}<{{ test.element }} message="{{ test.message }}">{{ test.message }}</{{ test.element }}>
      {%- elif test.message %}<system-out>{{ test.message }}</system-out>{% endif -%}
    </testcase>
  {%- endfor %}
  </testsuite>
{%- endfor %}
</testsuites>
