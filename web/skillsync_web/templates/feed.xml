<?xml version="1.0" encoding="utf-8"?>
{% set home = origin ~ ('/' ~ namespace if namespace else '') %}
<feed xmlns="http://www.w3.org/2005/Atom">
  <title>skillsync releases{% if namespace %} in {{ namespace }}{% endif %}</title>
  <id>{{ home }}/feed.xml</id>
  <link rel="self" href="{{ home }}/feed.xml"/>
  <link href="{{ home }}"/>
  <updated>{{ updated.isoformat() }}</updated>
  {% for release in releases %}
  <entry>
    <title>{{ release.package }} {{ release.version }}</title>
    <id>{{ origin }}/{{ release.package }}@{{ release.version }}</id>
    <link href="{{ origin }}/{{ release.package }}@{{ release.version }}"/>
    <updated>{{ release.published_at.isoformat() }}</updated>
    <author><name>{{ release.published_by }}</name></author>
    <summary type="text">{{ release.notes or release.description }}</summary>
  </entry>
  {% endfor %}
</feed>
