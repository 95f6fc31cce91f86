//go:build unix

package main

import (
	"crypto/tls"
	"encoding/pem"
	"flag"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"go.temporal.io/api/workflowservice/v1"
	"golang.org/x/net/http2/hpack"

	"github.com/kernfit/kernfit/internal/pagetest"
	"github.com/kernfit/kernfit/internal/s3test"
)

var manyTasks = flag.Int("tasks", 300, "the tasks of the job whose histories are measured")

func TestCommands(t *testing.T) {
	allowed := t.TempDir()
	c := startCluster(t, 2, "--data", allowed, "--data", "s3://bucket/data")
	for name, test := range map[string]func(desk, *local){
		"give the local results":    testEqualResults,
		"fit shards as locally":     testShardedFits,
		"read buckets in place":     testBucket,
		"read only allowed folders": func(d desk, c *local) { testFolderInPlace(d, c, desk{d.T, allowed}) },
		"fail at once on bad data":  testBadShard,
		"can be detached from":      testDetach,
		"tell Temporal no secret":   testSecrets,
		"use Temporal's settings":   testSettings,
		"keep histories short":      testManyTasks,
		"run as the manual says":    testPage,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newDesk(t), c)
		})
	}
}

// untimed returns a command's JSON without what differs from run to run.
func untimed(printed string) string {
	return regexp.MustCompile(`"(\w+_seconds|output)":.*`).ReplaceAllString(printed, "")
}

// both runs a command here and on the cluster, and wants the same JSON, notices and output file, which it leaves as local.out.
func (d desk) both(command, flags string) {
	d.Helper()
	d.run("rm -f local.out cluster.out")
	here, there := d.start("kernfit "+command+" --json -o local.out"), d.start("kernfit-cluster "+command+" --json -o cluster.out"+flags)
	if want, got := untimed(here.finish(d.T, 0, "")), untimed(there.finish(d.T, 0, "")); got != want {
		d.Errorf("%s printed\n%v\nbut locally\n%v", command, got, want)
	}
	for notice := range strings.Lines(here.stderr.String()) {
		there.await(d.T, notice)
	}
	d.same("cluster.out", "local.out")
}

// wideSearch is enough work for several tasks, on the rows of shards(…, 4, 4000).
const wideSearch = " --ignore value -m 'svc(c={1,10}, kernel=rbf(gamma={0.1,0.2,0.4}))'"

func testEqualResults(d desk, c *local) {
	flags := c.on("store")
	d.shards("rows", 4, 4000)
	d.both("fit rows"+wideSearch, flags)
	d.both("cv rows --ignore value -m 'svc(c=3)' --folds 8 --seed 3", flags)
	d.both("fit ex/patients.train.csv --test ex/patients.test.csv", flags)
	d.both("fit - -m 'svc(c=10)' < ex/digits.train.csv", flags)
	d.run("mv local.out digits.kf")
	d.run("mkdir scans")
	d.run("cp ex/digits.train.csv ex/digits.test.csv scans")
	d.both("predict digits.kf 'scans/*.csv' --scores", flags)
	if line := " predict digits.kf <(cat ex/digits.test.csv)"; d.run("kernfit"+line) != d.run("kernfit-cluster"+line+flags) {
		d.Error("the predictions for a pipe differ")
	}
	d.emptyStore()
}

func testShardedFits(d desk, c *local) {
	d.shards("rows", 3, 6000) // enough for the cascade
	for _, fit := range []string{
		"--target value --ignore class -m 'standardize | ridge(lambda=0.1, kernel=rbf(gamma=1), rank=50)'",
		"--target value --ignore class -m 'gp(kernel=1*rbf(gamma=1), noise=0.01, inducing=30)'",
		"--ignore value -m 'svc(c=1, kernel=rbf(gamma=1))'",
	} {
		d.both("fit rows "+fit, c.on("store"))
	}
}

func testBucket(d desk, c *local) {
	var downloads, uploads atomic.Int64
	s3 := s3test.New(d.T, func(r *http.Request, key string) bool {
		if r.Method == http.MethodGet && strings.HasPrefix(key, "data/") {
			downloads.Add(1)
		}
		// The first and the third result meet a store that is down: one in the lead, and one in a task.
		return r.Method != http.MethodPut || !strings.Contains(key, "/results/") || !slices.Contains([]int64{1, 3}, uploads.Add(1))
	})
	d.shards("rows", 3, 50)
	for _, name := range []string{"0000.csv", "0001.csv", "0002.csv"} {
		s3.Put("data/"+name, d.read("rows/"+name))
		s3.Put("private/"+name, d.read("rows/"+name))
	}
	s3.Put("data/_SUCCESS", "")
	flags := c.on(s3.URL("scratch"))
	d.both("fit rows --ignore value -m svc", flags)
	want := d.run("kernfit predict local.out rows")
	for _, url := range []string{"s3://bucket/data", "'s3://bucket/data/000?.csv'"} {
		if d.run("kernfit-cluster predict local.out "+url+flags) != want {
			d.Errorf("the predictions for %s differ", url)
		}
	}
	quiet := d.start("kernfit-cluster predict local.out rows --quiet" + flags)
	if quiet.finish(d.T, 0, ""); quiet.stderr.String() != "" {
		d.Errorf("with --quiet it printed %s", &quiet.stderr)
	}
	if n := downloads.Load(); n != 3 {
		d.Errorf("workers that share a cache made %d downloads of 3 shards", n)
	}
	d.fails(2, "kernfit-cluster predict local.out s3://bucket/private"+flags, "may not read s3://bucket/private/")
	d.fails(2, "kernfit-cluster predict local.out s3://bucket/nothing"+flags, "names no file")
	if left := s3.Keys("scratch"); left != nil {
		d.Errorf("the store still has %v", left)
	}
}

func testFolderInPlace(d desk, c *local, allowed desk) {
	allowed.shards("rows", 2, 50)
	d.shards("rows", 2, 50)
	d.run("kernfit fit rows --ignore value -m svc -o m.kf")
	if d.run("kernfit-cluster predict m.kf file://"+allowed.path("rows")+c.on("store")) != d.run("kernfit predict m.kf rows") {
		d.Error("the predictions differ")
	}
	d.fails(2, "kernfit-cluster predict m.kf file://"+d.path("rows")+c.on("store"), "start the workers with --data")
}

func testBadShard(d desk, c *local) {
	d.shards("ragged", 6, 50)
	d.write("ragged/0003.csv", d.read("ragged/0003.csv")+"1,2\n")
	d.write("m.kf", "an earlier model")
	d.fails(2, "kernfit-cluster fit ragged -m svc -o m.kf"+c.on("store"), "kernfit: ragged/0003.csv, line 52: the row has 2 cells")
	if d.read("m.kf") != "an earlier model" {
		d.Error("the output was replaced")
	}
	d.emptyStore()
	// Workers log each attempt that fails: here the task's, and the lead's.
	if n := strings.Count(c.read("worker-*.log"), "ragged/0003.csv, line 52"); n != 2 {
		d.Errorf("%d attempts failed, want 2", n)
	}

	// As locally, a bad test file does not cost the model.
	d.start("kernfit-cluster fit ragged/0000.csv -m svc -o saved.kf --test ragged/0003.csv"+c.on("store")).finish(d.T, 2, "line 52")
	d.run("kernfit inspect saved.kf")
}

func testDetach(d desk, c *local) {
	const fit = " fit ex/flats.train.csv -m 'ridge(lambda=1)'"
	at := " --cluster " + c.address
	d.run("kernfit" + fit + " -o local.kf")
	id := strings.TrimSpace(d.run("kernfit-cluster" + fit + " -o cluster.kf --detach" + c.on("store")))
	eventually(d.T, "the job is listed as finished", func() bool {
		return strings.Contains(strings.Join(strings.Fields(d.run("kernfit-cluster jobs"+at)), " "), id+" succeeded")
	})
	for _, entry := range must(os.ReadDir(d.path("store/" + id))) {
		if !strings.HasPrefix(entry.Name(), "outcome-") {
			d.Errorf("%s outlived the job", entry.Name())
		}
	}
	d.fails(2, "kernfit-cluster jobs cancel "+id+at, "has already ended")
	elsewhere := newDesk(d.T)
	elsewhere.fails(2, "kernfit-cluster jobs follow "+id+at+" -o nowhere/m.kf", "cannot write")
	elsewhere.write("notes.txt", "not a model")
	elsewhere.fails(2, "kernfit-cluster jobs follow "+id+at+" -o notes.txt", "does not hold a model")
	if printed := elsewhere.run("kernfit-cluster jobs follow " + id + at); !strings.Contains(printed, "ridge(") {
		d.Errorf("following printed %q", printed)
	}
	d.same("cluster.kf", "local.kf")
	d.emptyStore()
	d.fails(2, "kernfit-cluster jobs follow "+id+at, "has been fetched")
	d.fails(2, "kernfit-cluster jobs follow kernfit-000000000000"+at, "there is no job")

	id = strings.TrimSpace(d.run("kernfit-cluster" + fit + " --detach" + c.on("store")))
	if err := c.temporal.GetWorkflow(d.Context(), id, "").Get(d.Context(), nil); err != nil {
		d.Fatal(err)
	}
	d.run("kernfit-cluster jobs drop " + id + at)
	d.emptyStore()
}

func testSecrets(d desk, c *local) {
	const password, cell = "hunter2", "Confidential"
	s3 := s3test.New(d.T, nil)
	d.shards("rows", 2, 50)
	d.run("mkdir notable")
	d.write("notable/a.csv", strings.ReplaceAll(d.read("rows/0000.csv"), "high", cell))
	printed := d.run("kernfit-cluster fit notable -m svc" + c.on(s3.URL("")))
	if !strings.Contains(printed, cell) {
		d.Errorf("the account does not name the class:\n%s", printed)
	}
	for _, line := range []string{
		"rows" + c.on(strings.Replace(s3.URL(""), "s3://", "s3://me:"+password+"@", 1)),
		"rows" + c.on(strings.Replace(s3.URL(""), "http://", "http://me:"+password+"@", 1)),
		"rows" + c.on(s3.URL("")+"&X-Amz-Signature="+password),
		"'s3://bucket/data?X-Amz-Signature=" + password + "'" + c.on(s3.URL("")),
	} {
		p := d.start("kernfit-cluster fit " + line)
		if p.finish(d.T, 2, "give credentials in the environment"); strings.Contains(p.stderr.String(), password) {
			d.Errorf("the error quotes the password: %s", &p.stderr)
		}
	}
	seen := c.read("temporal.db*") + c.read("*.log")
	if !strings.Contains(seen, "fit notable") {
		d.Error("the database cannot be searched: it lacks the job's title")
	}
	for _, secret := range []string{password, cell, apiKey, s3test.Secret} {
		if strings.Contains(seen, secret) {
			d.Errorf("%s is in the server's database or in a log", secret)
		}
	}
}

func testSettings(d desk, c *local) {
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	d.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw})))
	proxy := must(tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: certified.TLS.Certificates, NextProtos: []string{"h2"}}))
	defer func() { _ = proxy.Close() }()
	var heard text
	go func() {
		for front, err := proxy.Accept(); err == nil; front, err = proxy.Accept() {
			back, err := net.Dial("tcp", c.address)
			if err != nil {
				return
			}
			go func() { _, _ = io.Copy(io.MultiWriter(&heard, back), front); _ = back.Close() }()
			go func() { _, _ = io.Copy(front, back); _ = front.Close() }()
		}
	}()
	secured := "env TEMPORAL_TLS=true TEMPORAL_ADDRESS=" + proxy.Addr().String()
	d.run(secured + " TEMPORAL_TLS_SERVER_CA_CERT_PATH=ca.pem kernfit-cluster jobs")
	if key := hpack.AppendHuffmanString(nil, "Bearer "+apiKey); !strings.Contains(heard.String(), string(key)) {
		d.Error("the server was not given the API key")
	}
	d.fails(1, secured+" kernfit-cluster jobs", "certificate")
	d.fails(1, "env TEMPORAL_NAMESPACE=other kernfit-cluster fit ex/flats.train.csv"+c.on("store"), "Namespace other is not found")
}

func testManyTasks(d desk, c *local) {
	d.shards("rows", *manyTasks, 2)
	d.run("kernfit fit rows/0000.csv -m 'ridge(lambda=1)' --target value -o m.kf")
	id := strings.TrimSpace(d.run("kernfit-cluster predict m.kf rows --detach" + c.on("store")))
	if d.run("kernfit-cluster jobs follow "+id+" --cluster "+c.address) != d.run("kernfit predict m.kf rows") {
		d.Error("the predictions differ")
	}
	var total, longest, largest int64
	// Each task has three events at least.
	eventually(d.T, "all the job's workflows are listed", func() bool {
		total = 0
		request := &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowId STARTS_WITH '" + id + "' OR ParentWorkflowId STARTS_WITH '" + id + "'"}
		for _, run := range must(c.temporal.ListWorkflow(d.Context(), request)).GetExecutions() {
			total, longest, largest = total+run.GetHistoryLength(), max(longest, run.GetHistoryLength()), max(largest, run.GetHistorySizeBytes())
		}
		return total > int64(3**manyTasks)
	})
	d.Logf("%d tasks: %d events in all; no history above %d events or %d bytes", *manyTasks, total, longest, largest)
	if longest > 1600 || largest > 1<<20 {
		d.Error("a history is longer than 250 tasks need")
	}
}

func testPage(d desk, c *local) {
	page := string(must(os.ReadFile(repository + "/docs/cluster.md")))
	pagetest.Run(d.T, repository, pagetest.Page{Path: "docs/cluster.md", Text: strings.ReplaceAll(page, "localhost:7233", c.address)})
}

func TestRefusalsThatNeedNoServer(t *testing.T) {
	d := newDesk(t)
	closed := must(net.Listen("tcp", "127.0.0.1:0"))
	_ = closed.Close()
	at := " --cluster " + closed.Addr().String()
	const fit = " fit ex/flats.train.csv"
	d.fails(2, "kernfit"+fit+at, "need kernfit-cluster")
	d.fails(2, "kernfit-cluster"+fit+at, "--cluster needs --store")
	d.fails(2, "kernfit-cluster"+fit+" --detach", "--detach needs --cluster")
	d.fails(2, "kernfit-cluster"+fit+at+" --store s -m svx", "svx")
	d.fails(2, "kernfit-cluster"+fit+at+" --store s -o nowhere/m.kf", "cannot write")
	d.write("rows.csv", "x,y\n1,2\n")
	d.fails(2, "kernfit-cluster cv file://"+d.path("rows.csv")+at+" --store s -o rows.csv --force", "is also an input")
	d.fails(2, "kernfit-cluster fit missing.csv --store s"+at, "cannot read missing.csv")
	d.fails(1, "kernfit-cluster"+fit+at+" --store s", "cannot reach Temporal at 127.0.0.1:")
	d.fails(1, "kernfit-cluster worker"+at, "cannot reach Temporal at 127.0.0.1:")
}
