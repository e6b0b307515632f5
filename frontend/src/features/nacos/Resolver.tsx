import { Button, Group, Stack, Text, TextInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { api, call } from "@/api/client";
import type { NacosDestination } from "@/api/schema";
import { trimPasted } from "@/lib/text";
import { entryUrl, useUrlState } from "@/lib/urls";
import { useFields } from "@/lib/useFields";
import { Form } from "@/ui/Form";
import { Loaded } from "@/ui/Loaded";
import { ScopeName } from "@/ui/ScopeName";
import { Section } from "@/ui/Section";
import { Tag } from "@/ui/Tag";
import { spellMatch, spellTarget } from "./routes";
import { t } from "./strings";

const parts = ["namespace", "group", "dataId"] as const;
const defaults = { namespace: "public", group: "DEFAULT_GROUP", dataId: undefined };
const tones = { served: "good", rollingOut: "info", noFile: "warn", noScope: "warn" } as const;

const addressFrom = (read: (part: (typeof parts)[number]) => string) => ({
  namespace: read("namespace"),
  group: read("group"),
  dataId: read("dataId"),
});

/** Says where an address leads. The address that was asked about is part of the URL. */
export function Resolver() {
  const [params, update] = useUrlState();
  const asked = addressFrom((part) => params.get(part) ?? "");
  const { values, typed } = useFields(asked);
  const query = useQuery({
    queryKey: ["nacos-destination", asked],
    queryFn: () => call(api.GET("/api/v1/nacos/resolve", { params: { query: asked } })),
    enabled: asked.dataId !== "",
  });

  function ask() {
    const address = addressFrom((part) => trimPasted(values[part]));
    if (parts.every((part) => address[part] === asked[part])) void query.refetch();
    else update(address, { replace: true });
  }

  return (
    <Section title={t("resolveTitle")}>
      <Form onSubmit={ask}>
        <Group align="flex-end" gap="xs">
          {parts.map((part) => (
            <TextInput
              key={part}
              label={t(part)}
              placeholder={defaults[part]}
              required={part === "dataId"}
              withAsterisk={false}
              classNames={{ input: "mono" }}
              flex="1 1 180px"
              {...typed(part)}
            />
          ))}
          <Button type="submit" variant="default">
            {t("resolve")}
          </Button>
        </Group>
      </Form>
      {asked.dataId && <Loaded query={query}>{(destination) => <Destination {...destination} />}</Loaded>}
    </Section>
  );
}

function Destination({ scope, file, state, routes }: NacosDestination) {
  const to = state === "served" ? entryUrl(scope, { kind: "file", name: file }) : undefined;
  return (
    <Stack gap={4} role="status">
      <Group gap="xs">
        {state === "noScope" ? <span className="mono wrap">{scope}</span> : <ScopeName scope={scope} to={to} />}
        <span className="mono wrap">{file}</span>
        <Tag tone={tones[state]}>{t(`state-${state}`)}</Tag>
      </Group>
      {routes.map((route) => (
        <Text key={spellMatch(route)} size="xs" c="dimmed" className="wrap">
          {t("byRoute", { match: spellMatch(route), target: spellTarget(route) })}
        </Text>
      ))}
      {routes.length === 0 && (
        <Text size="xs" c="dimmed">
          {t("byNames")}
        </Text>
      )}
    </Stack>
  );
}
