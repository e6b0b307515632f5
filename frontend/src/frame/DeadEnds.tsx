import { Button, Code } from "@mantine/core";
import { useRouteError } from "react-router";
import { Empty } from "@/ui/Empty";
import { LinkButton } from "@/ui/links";
import { PageHeader } from "@/ui/PageHeader";
import { t } from "./strings";

export function NotFound() {
  return (
    <>
      <PageHeader title={t("notFound")} />
      <Empty title={t("notFoundHint")}>
        <LinkButton to="/">{t("goHome")}</LinkButton>
      </Empty>
    </>
  );
}

/** Shows when a page fails to load or render, as after an upgrade that replaced the console's files. */
export function Crashed() {
  const error = useRouteError();
  return (
    <>
      <PageHeader title={t("crashed")} />
      <Code block>{String(error)}</Code>
      <Empty title={t("crashedHint")}>
        <Button onClick={() => location.reload()}>{t("reload")}</Button>
      </Empty>
    </>
  );
}
