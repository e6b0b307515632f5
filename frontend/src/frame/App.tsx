import { Container, MantineProvider, Modal, Stack } from "@mantine/core";
import { QueryClientProvider, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { RouterProvider } from "react-router/dom";
import { loginNeeded, reachable, Unreachable } from "@/api/client";
import { poll, queryClient } from "@/api/queries";
import { resumeSession, session } from "@/api/session";
import { language } from "@/lib/i18n";
import { useSignal } from "@/lib/signal";
import { ProblemAlert } from "@/ui/ProblemAlert";
import { LoginForm, LoginPage } from "./Login";
import { LostAnswer } from "./LostAnswer";
import { router } from "./router";
import { SingleSignOn } from "./SingleSignOn";
import { t } from "./strings";
import { cssVariables, theme } from "./theme";

export function App() {
  useSignal(language);
  return (
    <MantineProvider theme={theme()} cssVariablesResolver={cssVariables} defaultColorScheme="auto">
      <QueryClientProvider client={queryClient}>
        <SessionGate />
      </QueryClientProvider>
    </MantineProvider>
  );
}

function SessionGate() {
  const user = useSignal(session);
  const needed = useSignal(loginNeeded);
  const online = useSignal(reachable);
  // Asking again picks up a login made in another tab, with its new CSRF token, and the end of an outage.
  const resumed = useQuery({
    queryKey: ["session"],
    queryFn: resumeSession,
    refetchInterval: (user && needed) || !online ? poll.live : false,
  });
  useEffect(() => {
    if (online)
      queryClient.refetchQueries({ type: "active", predicate: ({ state }) => state.error instanceof Unreachable });
  }, [online]);
  if (!user && needed) return <LoginPage />;
  if (!user) {
    return (
      <Container component="main" size="xs" py="xl">
        <ProblemAlert error={resumed.error} retry={resumed.refetch} />
      </Container>
    );
  }
  return (
    <>
      <RouterProvider router={router} />
      <LostAnswer />
      <Modal opened={needed} onClose={() => {}} withCloseButton={false} title={t("expired")} size="sm" zIndex={400}>
        {user.password ? (
          <LoginForm hint={t("expiredHint")} username={user.name} />
        ) : (
          <Stack fz="sm">
            {t("expiredSso")}
            <SingleSignOn inAnotherTab />
          </Stack>
        )}
      </Modal>
    </>
  );
}
