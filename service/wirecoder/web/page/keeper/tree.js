// Lays codes out as a tree, under their schemes. A code with several parents is under each.

/** @typedef {{key: string, row?: CodeRow, scheme: string, depth: number, below: number, isOpen: boolean}} Line */

/** The lines in sight. A code whose parents are not among the `rows` is at the top of its scheme.
 * @param {CodeRow[]} rows @param {Set<string>} opened The keys of the lines that are unfolded. */
export function treeLines(rows, opened) {
  const listed = new Set(rows.map(({ code }) => code));
  const links = rows.flatMap((row) => row.parents.filter((code) => listed.has(code)).map((code) => ({ code, row })));
  const children = Map.groupBy(links, ({ code }) => code);

  /** @param {CodeRow} row @param {string[]} path @returns {Line[]} */
  function branch(row, path) {
    const below = (children.get(row.code) ?? []).filter((link) => !path.slice(1).includes(link.row.code));
    const key = [...path, row.code].join("\n");
    const line = { key, row, scheme: row.scheme, depth: path.length, below: below.length, isOpen: opened.has(key) };
    return [line, ...(line.isOpen ? below.flatMap((link) => branch(link.row, [...path, row.code])) : [])];
  }

  return [...Map.groupBy(rows, (row) => row.scheme)]
    .sort(([one], [other]) => one.localeCompare(other))
    .flatMap(([scheme, members]) => {
      const line = { key: scheme, scheme, depth: 0, below: members.length, isOpen: opened.has(scheme) };
      const tops = line.isOpen ? members.filter((row) => !row.parents.some((code) => listed.has(code))) : [];
      return [line, ...tops.flatMap((row) => branch(row, [scheme]))];
    });
}
