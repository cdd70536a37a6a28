<?xml version="1.0" encoding="UTF-8"?>
<pnml xmlns="http://www.pnml.org/version-2009/grammar/pnml">
{% for net in nets %}
  <net id="{{ net.id }}" type="http://www.pnml.org/version-2009/grammar/ptnet">
    <name><text>{{ net.name }}</text></name>
    <toolspecific tool="throng" version="1">
    {% for conjunction in net.bad %}
      <bad>
      {% for sum in conjunction %}
        <sum atLeast="{{ sum.at_least }}">{% for place in sum.places %}<tokens of="{{ net.id }}p{{ place }}"/>{% endfor %}</sum>
      {% endfor %}
      </bad>
    {% endfor %}
    </toolspecific>
    <page id="{{ net.id }}page">
    {% for place in net.places %}
      <place id="{{ net.id }}p{{ loop.index0 }}"><name><text>{{ place }}</text></name>{% if loop.index0 == net.start %}<initialMarking><text>1</text></initialMarking>{% endif %}</place>
    {% endfor %}
    {% for transition in net.transitions %}
      {% set id = net.id ~ "t" ~ loop.index0 %}
      <transition id="{{ id }}"><name><text>{{ transition.name }}</text></name></transition>
      {% for weight, place in transition.take %}
      <arc id="{{ id }}from{{ place }}" source="{{ net.id }}p{{ place }}" target="{{ id }}"><inscription><text>{{ weight }}</text></inscription></arc>
      {% endfor %}
      {% for weight, place in transition.put %}
      <arc id="{{ id }}to{{ place }}" source="{{ id }}" target="{{ net.id }}p{{ place }}"><inscription><text>{{ weight }}</text></inscription></arc>
      {% endfor %}
    {% endfor %}
    </page>
  </net>
{% endfor %}
</pnml>
