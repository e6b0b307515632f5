// CodeMirror is large, so pages reach it through these, which load it when they first show.
import { type ComponentProps, lazy, Suspense } from "react";
import { Loading } from "@/ui/Loaded";

const LazyEditor = lazy(() => import("./CodeEditor"));
const LazyDiff = lazy(() => import("./TextDiff"));

export function CodeEditor(props: ComponentProps<typeof LazyEditor>) {
  return (
    <Suspense fallback={<Loading />}>
      <LazyEditor {...props} />
    </Suspense>
  );
}

export function TextDiff(props: ComponentProps<typeof LazyDiff>) {
  return (
    <Suspense fallback={<Loading />}>
      <LazyDiff {...props} />
    </Suspense>
  );
}
