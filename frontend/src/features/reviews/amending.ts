// Which change request a scope's draft was copied from, so that publishing the draft can offer to replace it.
const storageKey = (scope: string) => `rollcall.amending.${scope}`;

export const amending = {
  get: (scope: string) => Number(sessionStorage.getItem(storageKey(scope))),
  set: (scope: string, id: number) => sessionStorage.setItem(storageKey(scope), String(id)),
};
