import { queryOptions } from "@tanstack/react-query";
import { api, call } from "@/api/client";

export const targetsQuery = queryOptions({ queryKey: ["targets"], queryFn: () => call(api.GET("/api/v1/targets")) });
