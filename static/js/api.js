SwaggerUIBundle({
  url: "/openapi.json",
  dom_id: "#description",
  deepLinking: false,
  defaultModelsExpandDepth: -1,
  validatorUrl: null,
});
