// A draft of a judge's rubric and prompt: what it sends, what it changes, and whether to keep it.

import { counted, opinions } from "../parts/card.js";
import { app } from "../shell/api.js";
import { attempt, Dialog, Drawn, go, html, isBusy, Key, link, Loaded, post, Problem, refresh, runTask, setQuery, toast, useApi, useApp, useKeys, useLayoutEffect, useState } from "../shell/kit.js";
import { Changes, Choice, Difference, Outcome } from "./changes.js";
import { CriterionForm, FileText } from "./wording.js";

const TYPING_MS = 200;
const EMPTY = { words: {} };

const price = ({ calls, cost }) => (calls ? `${counted(calls, "call")}, ${cost ? `about ${cost}` : "cost unknown"}` : "no new call");

/** It is kept in the browser, so that neither a reload nor another screen loses it. */
function useDraft(study, judge) {
  const name = JSON.stringify(["draft", study, judge]);
  const [draft, setDraft] = useState(() => JSON.parse(localStorage.getItem(name)) ?? EMPTY);
  return [draft, (next) => (setDraft(next), next === EMPTY ? localStorage.removeItem(name) : localStorage.setItem(name, JSON.stringify(next)))];
}

/** The server's reading of the draft, a moment after the last key. */
function usePreview(asked) {
  const { revision, task } = useApp();
  const [preview, setPreview] = useState({});
  const wanted = JSON.stringify([asked, revision, task?.id, isBusy(task)]);
  useLayoutEffect(() => {
    let isCurrent = true;
    const timer = setTimeout(async () => {
      const heard = await post("editor/preview", asked).catch((error) => ({ problem: error.message }));
      if (isCurrent) setPreview((old) => ({ item: old.item, ...heard, draft: asked.draft, criterion: asked.criterion, wanted }));
    }, preview.draft && JSON.stringify(preview.draft) !== JSON.stringify(asked.draft) ? TYPING_MS : 0);
    return () => ((isCurrent = false), clearTimeout(timer));
  }, [wanted]);
  return { ...preview, isStale: preview.wanted !== wanted };
}

function Tabs({ name, tabs, chosen, onChoose }) {
  useKeys(name, tabs.map(([id, title, key]) => ({ key, help: title, run: () => onChoose(id) })));
  return html`<nav class="tabs" aria-label=${name}>${tabs.map(([id, title, key]) => html`
    <button class="plain" aria-current=${id === chosen ? "true" : undefined} onClick=${() => onChoose(id)}>${title} <${Key} name=${key} /></button>`)}</nav>`;
}

function OnAnItem({ item, canTry, onTry }) {
  const step = ([id, part]) => () => setQuery({ item: id, part }, { replace: true });
  useKeys("This item", [
    { key: "j", help: "Next item", run: step(item.next), repeats: true },
    { key: "k", help: "Previous item", run: step(item.previous), repeats: true },
  ]);
  const { item_id, part, place: [at, total], labels, consensus, verdicts, prompt, like_it, calls, obstacle } = item;
  return html`<article class="case on-item">
    <header>
      <h4>${item_id}${part !== null && html`<span class="quiet">part ${part}</span>`}<small class="quiet">${at.toLocaleString("en")} of ${total.toLocaleString("en")}, worst first</small></h4>
      <div class="buttons">
        <button aria-label="Previous item" onClick=${step(item.previous)}>‹</button><button aria-label="Next item" onClick=${step(item.next)}>›</button>
        <button disabled=${!canTry || !calls} onClick=${onTry}>Try on this item${calls > 0 && html` <span class="quiet">${price(item)}</span>`} <${Key} name="i" /></button>
      </div>
    </header>
    ${obstacle && html`<p class="warning">${obstacle}</p>`}
    <${Drawn} class="said" draw=${opinions} of=${{ labels, consensus, verdicts }} />
    <h5>The exact prompt${like_it > 0 && `, of the first of ${like_it + 1} calls`}</h5>
    ${prompt ? html`<pre class="prompt" tabindex="0">${prompt}</pre>` : html`<p class="quiet">This judge has no prompt to show.</p>`}
  </article>`;
}

function Conflict({ name, conflict, onMerge }) {
  return html`<div class="conflict" role="alert">
    <div class="warning banner">
      <p><b>${name} was edited elsewhere since you began.</b> ${conflict.is_clean ? "That edit and your draft fit together." : "It changed lines that your draft changes too."} Nothing is written until they are merged.</p>
      <button class="primary" onClick=${onMerge}>${conflict.is_clean ? "Merge them" : "Show both, to choose"}</button>
    </div>
    <${Difference} name="The edit made elsewhere" lines=${conflict.lines} />
  </div>`;
}

function Keep({ editor: { files, sharers }, changed, trial, onKeep, onClose }) {
  const [isWriting, setWriting] = useState(false);
  return html`<${Dialog} title="Keep this draft?" onClose=${onClose}>
    ${trial ? html`<${Outcome} summary=${trial.summaries.find((each) => each.criterion === trial.criterion)} />` : html`<p class="warning">It has not been tried on the development side.</p>`}
    ${trial?.summaries.map((each) => each.criterion !== trial.criterion && each.outcome === "worse" && html`<p class="warning">It is worse on ${each.criterion}: ${each.words}.</p>`)}
    <div class="to-write">${changed.map(([, file]) => html`<${Difference} ...${file} />`)}</div>
    ${changed.map(([kind, { name }]) => files[kind].is_shipped && html`<p>${name} ships with judgelab. Your study gets a copy of its own, and its file will name that.</p>`)}
    ${sharers.length > 0 && changed.some(([kind]) => kind === "rubric") && html`<p>The rubric is also that of ${sharers.join(", ")}, whose calls will have to be made again.</p>`}
    <div class="buttons">
      <button onClick=${onClose}>Not yet</button>
      <button class="primary" autofocus disabled=${isWriting} onClick=${() => (setWriting(true), onKeep())}>Write ${changed.map(([, { name }]) => name).join(" and ")}</button>
    </div>
  <//>`;
}

function Workbench({ editor, query, reload }) {
  const { judges, judge, criteria, criterion, files, trial } = editor;
  const { study, task } = useApp();
  const [draft, setDraft] = useDraft(study, judge);
  const [dialog, setDialog] = useState(null);
  const [outdated, setOutdated] = useState(null); // what was read before a write, on which no draft may begin
  const asked = { draft: { ...draft, judge }, criterion };
  const preview = usePreview({ ...asked, item: query.item, part: query.part });
  const { item } = preview;
  const pane = query.pane ?? "item";
  const tab = query.tab === "yaml" || (query.tab === "prompt" && files.prompt) ? query.tab : "form";
  const changed = Object.entries(preview.files ?? {}).filter(([, file]) => file.lines.length);
  const conflicts = changed.filter(([, file]) => file.conflict);
  const canTry = !preview.problem && !conflicts.length && !isBusy(task);
  const isReady = canTry && preview.is_changed;

  const begun = (kind) => draft[kind] ?? { base: files[kind].text, text: files[kind].text };
  const withText = (kind, edit) => setDraft({ ...draft, [kind]: edit, ...(kind === "rubric" && EMPTY) });
  const textOf = (kind) => (kind === "rubric" && Object.keys(draft.words).length ? preview.files?.rubric.text : null) ?? begun(kind).text;
  useLayoutEffect(() => { // a file that the draft leaves alone follows the disk
    const isBehind = (kind) => draft[kind] && draft[kind].base !== files[kind]?.text && (!files[kind] || [draft[kind].base, files[kind].text].includes(preview.files?.[kind]?.text));
    const kind = !preview.isStale && ["rubric", "prompt"].find(isBehind);
    if (kind) withText(kind, undefined);
  });

  const run = (body) => attempt(async () => {
    const { calls, trouble } = await runTask("editor/try", { ...asked, ...body });
    const said = [...trouble, ...(calls.failed ? app.get().task.notices : [])];
    if (said.length) toast(said.join("\n"), { failed: true });
    return true;
  });
  const tryItem = () => canTry && !preview.isStale && item?.calls > 0 && (setQuery({ pane: null, item: item.item_id, part: item.part }, { replace: true }), run({ item: item.item_id, calls: item.calls }));
  const trySide = async (calls) => {
    setDialog(null);
    if (await run({ calls })) setQuery({ pane: "trial", change: null, item: null, part: null }), reload();
  };
  const askToTry = () => isReady && attempt(async () => {
    const forecast = await post("editor/forecast", asked);
    if (forecast.calls) setDialog({ forecast });
    else await trySide(0);
  });
  const keep = async () => {
    const kept = await attempt(() => post("editor/keep", asked.draft));
    await refresh();
    setDialog(null);
    if (!kept) return;
    setDraft(EMPTY);
    setOutdated(editor);
    setQuery({ pane: null, change: null }, { replace: true });
    reload();
    toast(kept.message, { action: { name: "History", run: () => go("history", { judge, criterion }) } });
  };
  const discard = () => {
    if (draft === EMPTY) return;
    setDraft(EMPTY);
    setQuery({ pane: null, change: null }, { replace: true });
    toast("Threw the draft away.", { action: { name: "Undo", run: () => setDraft(draft) } });
  };
  const askToKeep = () => isReady && setDialog({ isKeeping: true });
  useKeys("Editor", [
    { key: "e", help: "Start typing", run: () => (document.querySelector(".wording [aria-label='New rule']") ?? document.querySelector(".wording textarea"))?.focus() },
    { key: "i", help: "Try on this item", run: tryItem },
    { key: "Ctrl+Enter", help: "The same, while typing", run: tryItem },
    { key: "t", help: "Try on the development side", run: askToTry },
    { key: "Ctrl+s", help: "Keep the draft", run: askToKeep },
    { key: "x", help: "Throw it away", run: discard },
    isBusy(task) && { key: "Escape", help: "Stop", run: ({ target }) => (target.blur(), attempt(() => post("task/stop").then(refresh))) },
  ]);

  const kind = tab === "prompt" ? "prompt" : "rubric";
  const side = editor.has_test_side ? "the development side" : "all labelled items";
  return html`
    <div class="choices">
      <${Choice} name="Judge" value=${judge} options=${judges} onChoose=${(name) => go("editor", { judge: name, criterion })} />
      <${Choice} name="Criterion" value=${criterion} options=${criteria} onChoose=${(name) => setQuery({ criterion: name, change: null, item: null, part: null })} />
      <p class="state quiet" role="status">${changed.length ? html`<b>A draft of ${changed.map(([, { name }]) => name).join(" and ")}.</b> Your files are as they were.` : `${judge}, as your files have it.`}</p>
      <div class="buttons">
        <button disabled=${draft === EMPTY} onClick=${discard}>Throw away <${Key} name="x" /></button>
        <button disabled=${!isReady} onClick=${askToKeep}>Keep… <${Key} name="Ctrl S" /></button>
        <button class="primary" disabled=${!isReady} onClick=${askToTry}>Try on ${side}… <${Key} name="t" /></button>
      </div>
    </div>
    ${editor.is_simulated && html`<p class="warning banner">${judge} is simulated, and reads no wording. No edit here changes its verdicts.</p>`}
    <div class="bench">
      <section class="wording">
        <${Tabs} name="What to edit" chosen=${tab} onChoose=${(id) => setQuery({ tab: id === "form" ? null : id }, { replace: true })}
          tabs=${[["form", "Rubric", "r"], ["yaml", "As YAML", "y"], files.prompt && ["prompt", "Prompt", "p"]].filter(Boolean)} />
        ${editor === outdated ? null : tab !== "form"
          ? html`<${FileText} key=${tab} name=${files[kind].name} text=${textOf(kind)} onEdit=${(text) => withText(kind, { ...begun(kind), text })} />`
          : preview.form && preview.criterion === criterion && preview.text === begun("rubric").text && html`<${CriterionForm} key=${criterion} form=${preview.form} words=${draft.words[criterion] ?? {}}
              onEdit=${(words) => setDraft({ ...draft, rubric: begun("rubric"), words: { ...draft.words, [criterion]: { ...draft.words[criterion], ...words } } })} />`}
        ${preview.problem && html`<${Problem}>${preview.problem}<//>`}
      </section>
      <section class="effect">
        <${Tabs} name="What it does" chosen=${pane} onChoose=${(id) => setQuery({ pane: id === "item" ? null : id }, { replace: true })}
          tabs=${[["item", "On one item", "1"], ["trial", "Fixed and broken", "2"], ["edits", "Your edits", "3"]]} />
        <div class="pane ${preview.problem && pane === "item" ? "outdated" : ""}">
          ${conflicts.map(([which, file]) => html`<${Conflict} ...${file} onMerge=${() => {
            withText(which, { base: file.conflict.base, text: file.conflict.merged });
            if (!file.conflict.is_clean) setQuery({ tab: which === "rubric" ? "yaml" : which }, { replace: true });
          }} />`)}
          ${pane === "item" && item && html`<${OnAnItem} item=${item} canTry=${canTry} onTry=${tryItem} />`}
          ${pane === "edits" && (changed.length ? changed.map(([, file]) => html`<${Difference} ...${file} />`) : html`<p class="waiting">Nothing is edited yet.</p>`)}
          ${pane === "trial" && (trial ? html`
            ${!preview.isStale && trial.key !== preview.key && html`<p class="warning banner">This trial was of another draft. Try again to see what this one does.</p>`}
            ${trial.unanswered > 0 && html`<p class="warning banner">It stopped early, with ${counted(trial.unanswered, "item")} to go. Try again to go on from there.</p>`}
            <${Changes} changes=${trial} judge=${judge} screen="editor" query=${query} />
            <p class="caption">Edits that were written for these items flatter them. ${editor.has_test_side ? "The test side gives the last word." : "Split the study, so that a test side can give the last word."}</p>`
            : html`<p class="waiting">Edit the wording, and try it on ${side}. What it fixes and breaks comes here.</p>`)}
        </div>
      </section>
    </div>
    ${dialog?.forecast && html`<${Dialog} title="Try the draft on ${side}?" onClose=${() => setDialog(null)}>
      <p>${counted(dialog.forecast.items, "item")}: <b>${price(dialog.forecast)}</b>. You can stop at any time. Replies are cached, so keeping the draft costs no more.</p>
      <div class="buttons"><button onClick=${() => setDialog(null)}>Not now</button><button class="primary" autofocus onClick=${() => trySide(dialog.forecast.calls)}>Make the calls</button></div>
    <//>`}
    ${dialog?.isKeeping && html`<${Keep} editor=${editor} changed=${changed} trial=${trial?.key === preview.key && !trial.unanswered ? trial : null} onKeep=${keep} onClose=${() => setDialog(null)} />`}`;
}

export default function Editor({ query }) {
  const { tab, pane, item, part, ...always } = query;
  const answer = useApi("editor", pane === "trial" ? { ...always, item, part } : always);
  const { judge, criterion } = answer.data ?? {};
  // So that a link, or a kept draft, cannot change which judge is meant.
  useLayoutEffect(() => void (judge && !answer.loading && !(query.judge && query.criterion) && setQuery({ criterion, judge }, { replace: true })));
  return html`<${Loaded} from=${answer}>${(editor) => editor.judges.length
    ? html`<${Workbench} key=${editor.judge} editor=${editor} query=${query} reload=${answer.reload} />`
    : html`<p class="waiting">This study's judges are on record, so there is no wording to try.<br />Add a live judge under <code>judges</code> in the study, or see their <a href=${link("history")}>history</a>.</p>`}<//>`;
}
