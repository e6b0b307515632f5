import { Group, Stack, Text } from "@mantine/core";
import type { Probation } from "@/api/schema";
import { ProbationTag } from "@/features/rollouts/ProbationTag";
import { say } from "@/lib/phrases";
import { scopeUrl } from "@/lib/urls";
import { LinkButton, TextLink } from "@/ui/links";
import { usePaged } from "@/ui/Pager";
import { ScopeName } from "@/ui/ScopeName";
import { Section } from "@/ui/Section";
import { Time } from "@/ui/Time";
import { t } from "./strings";

export const keyOf = ({ scope, revision }: Probation) => `${scope} r${revision}`;

const urlOf = ({ scope, revision }: Probation) => scopeUrl(scope, "rollcall", { revision });

export function UndoneRow({ probation }: { probation: Probation }) {
  const { scope, revision, reason, reasonPhrase, endedAt } = probation;
  return (
    <Group justify="space-between" gap="xs">
      <Stack gap={2} flex="1 1 260px" className="wrap">
        <Group gap="xs">
          <ScopeName scope={scope} to={scopeUrl(scope, "history")} />
          <strong>r{revision}</strong>
          <ProbationTag probation={probation} />
          <Text size="xs" c="dimmed">
            {endedAt && <Time at={endedAt} />}
          </Text>
        </Group>
        <Text size="sm" lineClamp={3}>
          {say(reasonPhrase, reason)}
        </Text>
      </Stack>
      <LinkButton to={urlOf(probation)} variant="default" size="xs">
        {t("seeWhy")}
      </LinkButton>
    </Group>
  );
}

/** Only names, since one publish of a parent puts all of its children here. */
export function OnProbation({ probations }: { probations: Probation[] }) {
  const [shown, pager] = usePaged(probations, 12);
  return (
    probations.length > 0 && (
      <Section title={t("onProbation")} hint={t("onProbationHint")}>
        <Group style={{ gap: "4px 20px" }}>
          {shown.map((probation) => (
            <TextLink key={keyOf(probation)} to={urlOf(probation)} size="sm" className="wrap">
              {keyOf(probation)}
            </TextLink>
          ))}
        </Group>
        {pager}
      </Section>
    )
  );
}
