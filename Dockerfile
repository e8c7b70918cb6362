FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN make dist PLATFORMS="linux/$TARGETARCH" VERSION="$VERSION" \
 && mkdir -p /image/opt/nekton /image/etc/ssl/certs \
 && mkdir -m 1777 /image/tmp \
 && tar -xzf dist/*.tar.gz -C /image/opt/nekton --strip-components=1 \
 && cp /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ \
 && cp "$(go env GOROOT)/lib/time/zoneinfo.zip" /image/etc/

# Only the archive's files, root certificates, time zones and /tmp: there is no shell.
FROM scratch
COPY --from=build /image /
ENV ZONEINFO=/etc/zoneinfo.zip
USER 65532:65532
WORKDIR /opt/nekton
EXPOSE 4195
ENTRYPOINT ["/opt/nekton/nekton"]
CMD ["--help"]
