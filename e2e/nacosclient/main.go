// Nacosclient runs Nacos's own Go client for the tests. It takes commands as lines on its input, and prints each
// result and each change that it is told of.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"log"
	"net/netip"
	"os"
	"strings"

	"github.com/nacos-group/nacos-sdk-go/v2/clients"
	"github.com/nacos-group/nacos-sdk-go/v2/clients/config_client"
	"github.com/nacos-group/nacos-sdk-go/v2/common/constant"
	"github.com/nacos-group/nacos-sdk-go/v2/vo"
)

func main() {
	settings := constant.ClientConfig{Username: "anyone", TimeoutMs: 3000, NotLoadCacheAtStart: true}
	servers := flag.String("servers", "", "IP:PORT of each replica's HTTP, with commas")
	flag.StringVar(&settings.Password, "password", "", "")
	flag.StringVar(&settings.NamespaceId, "namespace", "", "")
	flag.StringVar(&settings.AppName, "app", "", "")
	flag.StringVar(&settings.CacheDir, "dir", "", "for snapshots and the log")
	flag.Parse()
	settings.LogDir = settings.CacheDir

	param := vo.NacosClientParam{ClientConfig: &settings}
	for server := range strings.SplitSeq(*servers, ",") {
		address := netip.MustParseAddrPort(server)
		param.ServerConfigs = append(param.ServerConfigs,
			*constant.NewServerConfig(address.Addr().String(), uint64(address.Port())))
	}
	client, err := clients.NewConfigClient(param)
	if err != nil {
		log.Fatal(err)
	}
	defer client.CloseClient()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		verb, name, _ := strings.Cut(lines.Text(), " ")
		group, dataID, _ := strings.Cut(name, "/")
		result, err := run(client, param, verb, vo.ConfigParam{Group: group, DataId: dataID})
		if err != nil {
			fmt.Printf("%s %s failed: %v\n", verb, dataID, err)
		} else {
			fmt.Printf("%s %s %q\n", verb, dataID, result)
		}
	}
}

func run(client config_client.IConfigClient, param vo.NacosClientParam, verb string, at vo.ConfigParam) (string, error) {
	switch verb {
	case "get":
		return client.GetConfig(at)
	case "listen":
		at.OnChange = func(_, _, dataID, content string) { fmt.Printf("change %s %q\n", dataID, content) }
		return "", client.ListenConfig(at)
	case "cancel":
		return "", client.CancelListenConfig(at)
	case "publish":
		at.Content = "written"
		_, err := client.PublishConfig(at)
		return "", err
	case "register":
		naming, err := clients.NewNamingClient(param)
		if err != nil {
			return "", err
		}
		defer naming.CloseClient()
		_, err = naming.RegisterInstance(vo.RegisterInstanceParam{
			Ip: "127.0.0.1", Port: 1, ServiceName: at.DataId, Weight: 1, Ephemeral: true,
		})
		return "", err
	}
	return "", fmt.Errorf("no such command")
}
