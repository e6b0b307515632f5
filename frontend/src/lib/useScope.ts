import { useOutletContext } from "react-router";
import type { ScopeDetail } from "@/api/schema";

/** The scope that the URL names. Only for pages listed as scopePages. */
export const useScope = () => useOutletContext<ScopeDetail>();
