import { queryOptions } from "@tanstack/react-query";
import { api, call } from "@/api/client";

export const usersQuery = queryOptions({
  queryKey: ["users"],
  queryFn: async () => (await call(api.GET("/api/v1/users"))).users,
});

export const groupsQuery = queryOptions({
  queryKey: ["groups"],
  queryFn: async () => (await call(api.GET("/api/v1/groups"))).groups,
});

export const grantsQuery = queryOptions({ queryKey: ["grants"], queryFn: () => call(api.GET("/api/v1/grants")) });
