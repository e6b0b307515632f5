// The server often answers between the two clicks of a double click. By then the button under the pointer may mean
// the next step, so holding it back only while a write runs would not be enough.

let spent = false;

/** Has the present press of a button or of Enter do nothing more: no second click, and no repeat of the key. */
export function spendPress() {
  spent = true;
}

function notice(event: Event, repeats: boolean) {
  if (!repeats) {
    spent = false;
  } else if (spent) {
    event.preventDefault();
    event.stopPropagation();
  }
}

addEventListener("mousedown", (event) => notice(event, event.detail > 1), { capture: true });
addEventListener("click", (event) => event.detail > 1 && notice(event, true), { capture: true });
addEventListener("keydown", (event) => event.key === "Enter" && notice(event, event.repeat), { capture: true });
