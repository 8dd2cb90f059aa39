const buttons = document.querySelectorAll("button");
const write = (id, text) => (document.getElementById(id).textContent = text);
let ballot;

// Tries until it gets a reply. Repeating a vote is harmless.
async function call(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  for (;;) {
    const response = await fetch(path, options).catch(() => null);
    write("trouble", response?.ok ? "" : "The contest cannot be reached right now.");
    if (response?.ok) return response.json();
    if (response?.status === 403 || response?.status === 422) return null;
    await new Promise((resume) => setTimeout(resume, 2000));
  }
}

async function nextBallot() {
  ballot = await call("ballot", {});
  write("caption", ballot.caption);
  buttons.forEach((button) => (button.disabled = false));
}

async function showLeader() {
  const { picks, bound, evaluations, confidence } = await call("leader");
  if (!picks.length) return;
  const floor = Math.floor(100 * (bound ?? 0));
  write("leader", picks[0]);
  write("floor", `It scores at least ${floor} out of 100, with ${100 * confidence}% confidence. Votes so far: ${evaluations}.`);
  document.querySelector("meter").value = floor / 100;
}

for (const button of buttons) {
  button.addEventListener("click", async () => {
    buttons.forEach((each) => (each.disabled = true));
    await call("vote", { ticket: ballot.ticket, seal: ballot.seal, choice: button.value });
    await Promise.all([nextBallot(), showLeader()]);
    button.focus();
  });
}

await nextBallot();
for (;;) {
  await showLeader();
  await new Promise((resume) => setTimeout(resume, 5000));
}
