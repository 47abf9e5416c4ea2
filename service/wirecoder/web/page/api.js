// Calls the desk's endpoints. A refusal becomes an error with the service's own message.

async function call(path, options) {
  const response = await fetch(`v1/desk/${path}`, options).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  const answer = await response.json().catch(() => ({ message: `The service answered ${response.status}.` }));
  if (!response.ok) throw Object.assign(new Error(answer.message), { status: response.status });
  return answer;
}

/** Without the fields that were left empty. */
export const filled = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => value));

export const get = (path, query = {}) => call(`${path}?${new URLSearchParams(filled(query))}`);

export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });

/** Those of these stories that have been held or killed since they were shown. */
export const gone = async (ids) => (ids.length ? post("gone", [...new Set(ids)].slice(0, 1000)) : []);

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Wraps requests so that one overtaken by a later one never answers. */
export function onlyLatest() {
  let latest;
  return (request) =>
    new Promise((resolve, reject) => {
      latest = request;
      request.then(
        (answer) => latest === request && resolve(answer),
        (error) => latest === request && reject(error),
      );
    });
}
