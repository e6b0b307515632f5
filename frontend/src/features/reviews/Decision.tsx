import { Button, Group, Stack, Textarea } from "@mantine/core";
import { useState } from "react";
import { useNavigate } from "react-router";
import { amending } from "@/api/amending";
import { api, call } from "@/api/client";
import { changedIn } from "@/api/publish";
import { queryClient } from "@/api/queries";
import type { ReviewAction, ReviewDetail } from "@/api/schema";
import { useAction } from "@/api/useAction";
import { LossCheckbox } from "@/features/publish/LossCheckbox";
import { destinationOf, Reach } from "@/features/publish/reach";
import { scopeUrl } from "@/lib/urls";
import { ActionDialog } from "@/ui/ActionDialog";
import { Form } from "@/ui/Form";
import { Notice } from "@/ui/Notice";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { t } from "./strings";

type Action = ReviewAction["action"];

/** The steps that the user may take in a change request. */
export function Decision({ review }: { review: ReviewDetail }) {
  const { id, outcome } = review;
  const navigate = useNavigate();
  const [text, setText] = useState("");
  const [asking, setAsking] = useState<"reject" | "withdraw" | "draft">();
  // The page keeps itself current, but a step is only ever taken on the diff that the user knows of.
  const [seen, setSeen] = useState(review.stamp);
  const offers = (action: Action) => review.actions.includes(action);
  const changed = changedIn(outcome);
  const scope = changed[0]?.scope ?? review.scopes[0] ?? "";
  const { env, color } = destinationOf(changed);

  async function take(action: Action) {
    const body = { action, text: text.trim(), stamp: seen };
    const result = await call(api.POST("/api/v1/reviews/{id}", { params: { path: { id } }, body }));
    queryClient.setQueryData(["review", id], result);
    setText("");
    if (action === "draft") {
      const { message, at, revertAfterSeconds, probationSeconds } = review;
      amending.keep(scope, { amend: id, message, plan: changed[0]?.plan, at, revertAfterSeconds, probationSeconds });
      navigate(scopeUrl(scope));
    } else if (action === "publish" && result.state === "published") {
      const revision = result.outcome.scopes.find((made) => made.scope === scope)?.revision;
      navigate(scopeUrl(scope, "rollcall", { revision }));
    }
  }
  const step = useAction({ mutationFn: take, onError: () => queryClient.invalidateQueries() });
  const busy = (action: Action) => step.isPending && step.variables === action;
  const binding = offers("approve") || offers("publish");
  const unseen = binding && seen !== review.stamp;

  return (
    <Form onSubmit={() => step.mutate("publish")}>
      <Stack gap="sm">
        <Textarea
          aria-label={t("comment")}
          placeholder={t("commentHint")}
          autosize
          minRows={2}
          maxLength={4000}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        {unseen && (
          <Notice tone="warn" title={t("changedMeanwhile")}>
            <Group>
              <Button variant="default" size="xs" onClick={() => setSeen(review.stamp)}>
                {t("lookedAgain")}
              </Button>
            </Group>
          </Notice>
        )}
        {offers("publish") && <LossCheckbox outcomes={changed} />}
        <ProblemAlert error={step.error} />
        <Group gap="xs">
          {offers("approve") && (
            <Button disabled={unseen} loading={busy("approve")} onClick={() => step.mutate("approve")}>
              {t("approve")}
            </Button>
          )}
          {offers("publish") && (
            <Button type="submit" disabled={unseen} color={color} loading={busy("publish")}>
              {t(review.at ? "scheduleFor" : "publishTo", { env })}
            </Button>
          )}
          {offers("comment") && (
            <Button
              variant="default"
              disabled={!text.trim()}
              loading={busy("comment")}
              onClick={() => step.mutate("comment")}
            >
              {t("addComment")}
            </Button>
          )}
          {(["reject", "draft", "withdraw"] as const).filter(offers).map((action) => (
            <Button key={action} variant="default" onClick={() => setAsking(action)}>
              {t(action)}…
            </Button>
          ))}
        </Group>
        {binding && <Reach outcomes={changed} />}
      </Stack>
      {asking && (
        <ActionDialog
          title={t("request", { id })}
          verb={t(asking)}
          danger={asking !== "draft"}
          action={() => take(asking)}
          onClose={() => setAsking(undefined)}
        >
          {t(`${asking}Hint`)}
          {asking !== "draft" && (
            <Textarea
              label={t("why")}
              data-autofocus
              autosize
              maxLength={4000}
              value={text}
              onChange={(event) => setText(event.target.value)}
            />
          )}
        </ActionDialog>
      )}
    </Form>
  );
}
