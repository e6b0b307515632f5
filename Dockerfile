# One image with rollcall, rollcall-agent, and the example service of docker-compose.yml.
FROM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/ ./cmd/... && \
    CGO_ENABLED=0 go build -trimpath -o /out/example-service ./examples/service

FROM alpine:3.22
# A new volume takes the owner of the folder that it is mounted on, so these exist in the image.
RUN addgroup -g 10001 rollcall && adduser -D -u 10001 -G rollcall -h /var/lib/rollcall rollcall && \
    mkdir -p /secrets/database /secrets/server /secrets/example /etc/shop && \
    chown rollcall:rollcall /secrets/* /etc/shop
COPY --from=build /out/ /usr/local/bin/
COPY deploy/compose/ /usr/local/share/rollcall/
USER 10001:10001
WORKDIR /var/lib/rollcall
EXPOSE 8080
CMD ["rollcall", "serve", "--listen", "0.0.0.0:8080"]
