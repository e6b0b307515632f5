import { SegmentedControl, Stack, Text } from "@mantine/core";
import { pathOf, serverUrl } from "@/api/client";
import { useUrlState } from "@/lib/urls";
import { Snippet } from "@/ui/Snippet";
import { t } from "./strings";

const quoted = (word: string) => (/^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

export const variablesFor = (token: string) =>
  `export ROLLCALL_SERVER=${quoted(serverUrl)}\nexport ROLLCALL_TOKEN=${quoted(token)}`;

const agentCommand = (scope: string) => `rollcall-agent --scope ${quoted(scope)} --dir ./config`;

// These two are the recipe of docs/jvm.md. A browser test compares them with it.
const actuatorFlags = ` \\
  --reload-url http://127.0.0.1:8081/actuator/refresh \\
  --health-url http://127.0.0.1:8081/actuator/health \\
  --metrics-url http://127.0.0.1:8081/actuator/prometheus`;

const javaCommand = (scope: string) => `java -jar ${quoted(`${pathOf(scope).app}.jar`)} \\
  --management.server.address=127.0.0.1 --management.server.port=8081 \\
  --management.endpoints.web.exposure.include=health,refresh,prometheus`;

const nacosSettings = (scope: string, token: string) => {
  const { app, env } = pathOf(scope);
  return Object.entries({ namespace: env, group: app, username: app, password: token })
    .map(([name, value]) => `spring.cloud.nacos.config.${name}=${value}`)
    .join("\n");
};

const goProgram = (scope: string, file: string) => `package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/rollcall-config/rollcall/sdk"
)

// Config gets a field for each key that you need.
type Config struct {
	MaxConns int \`config:"pool.max"\`
}

func main() {
	// A stop that skips Close looks like a crash.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	client, err := sdk.New(sdk.Options{Scope: ${JSON.stringify(scope)}})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	config := sdk.Bind[Config](client, ${JSON.stringify(file)})
	if err := client.Start(ctx); err != nil {
		log.Fatal(err)
	}
	for current := range config.Updates(ctx) {
		log.Printf("config: %+v", current)
	}
}
`;

interface Props {
  scope: string;
  token: string;
  /** A file with keys, for the SDK to bind. */
  file?: string;
}

/** What to paste to make an instance of a scope. */
export function Snippets({ scope, token, file = "app.properties" }: Props) {
  const [params, update] = useUrlState();
  const way = ["spring", "sdk", "others"].find((known) => known === params.get("way")) ?? "agent";
  const variables = variablesFor(token);
  return (
    <Stack gap="sm">
      <SegmentedControl
        aria-label={t("way")}
        w="fit-content"
        style={{ flexWrap: "wrap" }}
        value={way}
        onChange={(next) => update({ way: next }, { replace: true })}
        data={[
          { value: "agent", label: t("agent") },
          { value: "spring", label: "Spring Boot" },
          { value: "sdk", label: "Go SDK" },
          { value: "others", label: t("others") },
        ]}
      />
      {way === "agent" && <Snippet label={t("agentCommand")} text={`${variables}\n${agentCommand(scope)}`} />}
      {way === "spring" && (
        <>
          <Text size="sm">{t("springBootHint")}</Text>
          <Snippet label={t("agentCommand")} text={`${variables}\n${agentCommand(scope)}${actuatorFlags}`} />
          <Snippet label={t("serviceCommand")} text={javaCommand(scope)} />
          <Text size="sm" c="dimmed">
            {t("springBootRefresh")}
          </Text>
        </>
      )}
      {way === "others" && (
        <>
          <Text size="sm">{t("othersHint")}</Text>
          <Snippet label="disconf" text={`${serverUrl}/disconf/${token}`} />
          <Snippet label="Apollo" text={`${serverUrl}/apollo/${pathOf(scope).env}/t/${token}`} />
          <Snippet label={t("spring")} text={`${serverUrl}/spring`} />
          <Snippet label={t("token")} text={token} />
          {pathOf(scope).version === "default" && (
            <>
              <Text size="sm">{t("nacosHint")}</Text>
              <Snippet label="Nacos" text={nacosSettings(scope, token)} />
            </>
          )}
        </>
      )}
      {way === "sdk" && (
        <>
          <Snippet label={t("variables")} text={variables} />
          <Snippet label="main.go" text={goProgram(scope, file)} />
        </>
      )}
      {(way === "agent" || way === "sdk") && (
        <Text size="sm" c="dimmed">
          {t(way === "sdk" ? "sdkSignals" : "agentSignals")}
        </Text>
      )}
    </Stack>
  );
}
