package standin

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxFileBytes    = 1 << 30
	maxVarcharBytes = 65000
)

// Upload is one request and the file in it.
type Upload struct {
	Query    url.Values
	Header   http.Header
	FileName string
	File     []byte
	Columns  []Column
	Rows     []Row
}

var fileName = regexp.MustCompile(`^topic-[\w.-]+_partition-\d+_firstOffset-\d+_lastOffset-\d+_bytes-(\d+)_rows-[1-9]\d*\.parquet$`)

func readUpload(r *http.Request) (Upload, error) {
	upload := Upload{Query: r.URL.Query(), Header: r.Header}
	if err := errors.Join(checkQuery(r.URL), checkHeaders(r)); err != nil {
		return upload, err
	}
	parts, err := r.MultipartReader()
	if err != nil {
		return upload, err
	}
	part, err := parts.NextRawPart()
	if err != nil {
		return upload, err
	}
	if part.FormName() != "file" || part.Header.Get("Content-Transfer-Encoding") != "binary" || part.Header.Get("Content-Type") != "" {
		return upload, errors.New(`the part must be named "file", be binary, and have no content type`)
	}
	upload.FileName = part.FileName()
	if upload.File, err = io.ReadAll(io.LimitReader(part, maxFileBytes)); err != nil {
		return upload, err
	}
	if _, err := parts.NextRawPart(); !errors.Is(err, io.EOF) {
		return upload, errors.New("the form must end after one part")
	}
	if match := fileName.FindStringSubmatch(upload.FileName); match == nil || match[1] != strconv.Itoa(len(upload.File)) {
		return upload, fmt.Errorf("the name %q does not describe a file of %d bytes", upload.FileName, len(upload.File))
	}
	upload.Columns, upload.Rows, err = ReadFile(upload.File)
	return upload, err
}

var parameters = []string{"targetName", "connectionId", "clientId", "fallbackVarcharLength", "primaryKeys", "duplicateRemovalOrderColumn"}

func checkQuery(target *url.URL) error {
	allowed := parameters
	for pair := range strings.SplitSeq(target.RawQuery, "&") {
		name, value, _ := strings.Cut(pair, "=")
		at := slices.Index(allowed, name)
		if at < 0 || value == "" {
			return fmt.Errorf("the parameter %q is unknown, empty, repeated or out of order", name)
		}
		allowed = allowed[at+1:]
	}
	query := target.Query()
	length, _ := strconv.Atoi(query.Get("fallbackVarcharLength"))
	switch {
	case !query.Has("targetName") || !query.Has("clientId"):
		return errors.New("targetName and clientId are required")
	case query.Has("primaryKeys") != query.Has("duplicateRemovalOrderColumn"):
		return errors.New("primaryKeys and duplicateRemovalOrderColumn go together")
	case query.Has("fallbackVarcharLength") && (length < 1 || length > maxVarcharBytes):
		return errors.New("fallbackVarcharLength is out of range")
	}
	return nil
}

func checkHeaders(r *http.Request) error {
	switch {
	case r.Header.Get("Accept") != "application/json":
		return errors.New("the request must accept application/json")
	case r.Header.Get("Proxy-Authorization") != "":
		return errors.New("a proxy's credentials reached EMS")
	case !slices.Contains(r.TransferEncoding, "chunked"):
		return errors.New("the body must be chunked")
	}
	return nil
}
