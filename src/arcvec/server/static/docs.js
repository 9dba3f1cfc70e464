"use strict";
// Draws the OpenAPI description.

function add(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

function fieldsOf(operation, schemas) {
  const fields = (operation.parameters ?? []).map((one) => ({ ...one.schema, ...one }));
  const body = schemas[operation.requestBody?.content["application/json"].schema.$ref.split("/").pop()];
  for (const [name, schema] of Object.entries(body?.properties ?? {})) {
    fields.push({ ...schema, name, in: "JSON body", required: body.required.includes(name) });
  }
  return fields;
}

fetch("openapi.json").then(async (reply) => {
  const { paths, components } = await reply.json();
  for (const [path, methods] of Object.entries(paths)) {
    const operation = Object.values(methods)[0];
    const section = add(document.getElementById("routes"), "section");
    add(section, "h2", `${Object.keys(methods).join(", ").toUpperCase()} ${path}`);
    add(section, "p", operation.description);
    const list = add(section, "dl");
    for (const field of fieldsOf(operation, components.schemas)) {
      const fallback = field.default === undefined ? [] : [`default ${JSON.stringify(field.default)}`];
      const facts = [field.type ?? field.anyOf[0].type, field.in, ...(field.required ? ["required"] : fallback)];
      add(list, "dt", field.name);
      add(list, "dd", `${field.description ?? ""} (${facts.join(", ")})`);
    }
  }
});
