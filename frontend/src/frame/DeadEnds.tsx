import { Button, Code } from "@mantine/core";
import { Link, useRouteError } from "react-router";
import { Empty } from "@/ui/Empty";
import { PageHeader } from "@/ui/PageHeader";
import { t } from "./strings";

export function NotFound() {
  return (
    <>
      <PageHeader title={t("notFound")} />
      <Empty title={t("notFoundHint")}>
        <Button component={Link} to="/">
          {t("goHome")}
        </Button>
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
