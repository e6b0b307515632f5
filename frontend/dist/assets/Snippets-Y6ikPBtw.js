import{C as e}from"./widgets-BJptFW9D.js";import{Ft as s,xt as n,zn as c}from"./libraries-BrBSj8cN.js";import{M as i,k as a,v}from"./ProblemAlert-Bu76DI0_.js";import{t}from"./Snippet-CJI167lA.js";import{r}from"./i18n-TpO5A1sZ.js";var l=r(`tokens`,{tokens:`Tokens`,tokensHint:`Agents, SDK clients and scripts prove who they are with a token.`,noTokens:`No token yet`,noTokensHint:`Create one here, or on a scope’s Connect page.`,createToken:`Create a token`,create:`Create`,token:`Token`,tokenName:`Name`,role:`Role`,scopes:`Scopes`,patternsHint:`Patterns with commas between them, such as shop/*/prod.`,expiresAfter:`Expires after (days)`,created:`The token {{name}}`,expires:`Expires`,never:`never`,revoke:`Revoke`,revokeTitle:`Revoke {{name}}?`,revokeHint:`Whatever uses it is refused within seconds. This cannot be undone.`,publishFirst:`This scope has no release yet. Publish one, so that an instance has something to apply.`,step1:`1. Get a token`,step1Hint:`It reads {{scope}} and nothing else. Skip this if you have one.`,hideToken:`I have copied it`,tokenInCommand:`The token {{name}} is in the command below. Copy it now: it cannot be shown again.`,step2:`2. Start an instance`,step2Hint:`The agent keeps the files in a folder, for a program in any language. The SDK holds live values in a Go program.`,step3:`3. See it answer`,way:`Kind of instance`,agent:`Agent`,agentCommand:`Agent command`,variables:`Variables`,waitingForFirst:`Waiting for the first instance…`,connected_one:`{{count, number}} instance is connected`,connected_other:`{{count, number}} instances are connected`,toRollCall:`Go to the roll call`,filter:`Filter by name, creator or scope`,noMatch:`No token matches the filter`,lastUsed:`Last used`,neverUsed:`not yet`,expiresSoon:`soon`,expired:`expired`,signs:`signs`,revokeClientHint:`Every instance that uses it stops getting releases, and keeps the config that it has. This cannot be undone.`,accessKey:`Apollo access key`,forTheCli:`For the rollcall command`,mayReveal:`It may also reveal secrets`,signing:`It is an access key, with which Apollo clients sign their requests`,existingKey:`An existing access key to keep (optional)`,askForToken:`A client token reads secrets, so creating one needs the right to reveal them. Ask an owner of this scope for a token.`,others:`Other clients`,othersHint:`An application that uses one of these systems stays as it is. Give it this as its server’s address.`,spring:`Spring Cloud Config, with any user name and the token as the password`,usedBy_one:`{{count, number}} live instance uses it.`,usedBy_other:`{{count, number}} live instances use it.`,agentSignals:`Add --metrics-url with your application’s Prometheus endpoint, and a release that raises its errors or its latency is stopped too.`,sdkSignals:`Wrap your HTTP handler in client.Middleware, and a release that raises its errors or its latency is stopped too.`,usedByUnknown:`Live instances may use it: they could not be counted.`,alreadyRevoked:`It has been revoked already.`},{tokens:`令牌`,tokensHint:`代理、SDK 客户端和脚本用令牌证明自己的身份。`,noTokens:`还没有令牌`,noTokensHint:`可在此创建，也可在作用域的“接入”页面创建。`,createToken:`创建令牌`,create:`创建`,token:`令牌`,tokenName:`名称`,role:`角色`,scopes:`作用域`,patternsHint:`用逗号分隔的匹配模式，如 shop/*/prod。`,expiresAfter:`有效期（天）`,created:`令牌 {{name}}`,expires:`过期时间`,never:`永不过期`,revoke:`吊销`,revokeTitle:`吊销 {{name}}？`,revokeHint:`使用它的程序会在数秒内被拒绝。此操作无法撤销。`,publishFirst:`此作用域尚未发布。请先发布，实例才有内容可以应用。`,step1:`1. 获取令牌`,step1Hint:`它只能读取 {{scope}}。如已有令牌，可跳过此步。`,hideToken:`我已复制`,tokenInCommand:`令牌 {{name}} 已填入下方命令。请立即复制，之后无法再次显示。`,step2:`2. 启动实例`,step2Hint:`代理把文件同步到一个目录，适用于任何语言的程序；SDK 则在 Go 程序中直接提供实时配置。`,step3:`3. 查看应答`,way:`实例类型`,agent:`代理`,agentCommand:`代理命令`,variables:`环境变量`,waitingForFirst:`正在等待第一个实例…`,connected_other:`已接入 {{count, number}} 个实例`,toRollCall:`前往点名`,filter:`按名称、创建者或作用域筛选`,noMatch:`没有符合筛选条件的令牌`,lastUsed:`最近使用`,neverUsed:`尚未使用`,expiresSoon:`即将过期`,expired:`已过期`,signs:`签名`,revokeClientHint:`使用它的所有实例将不再收到新的发布，并保留现有配置。此操作无法撤销。`,accessKey:`Apollo 访问密钥`,forTheCli:`供 rollcall 命令使用`,mayReveal:`同时允许查看机密`,signing:`作为访问密钥，供 Apollo 客户端对请求签名`,existingKey:`沿用已有的访问密钥（可选）`,askForToken:`客户端令牌可以读取机密，因此创建它需要查看机密的权限。请向此作用域的负责人申请令牌。`,others:`其他客户端`,othersHint:`使用以下系统的应用无需改动，把对应地址设为其服务器地址即可。`,spring:`Spring Cloud Config（用户名任意，密码为令牌）`,usedBy_other:`有 {{count, number}} 个在线实例正在使用它。`,agentSignals:`加上 --metrics-url 并指向应用的 Prometheus 端点，导致错误增多或延迟升高的发布也会被拦下。`,sdkSignals:`用 client.Middleware 包装 HTTP 处理器，导致错误增多或延迟升高的发布也会被拦下。`,usedByUnknown:`可能有在线实例正在使用它：目前无法统计。`,alreadyRevoked:`它已被吊销。`}),u=c(),d=e=>/^[\w./:-]+$/.test(e)?e:`'${e.replaceAll(`'`,`'\\''`)}'`,f=e=>`export ROLLCALL_SERVER=${d(i)}
export ROLLCALL_TOKEN=${d(e)}`,p=(e,s)=>`package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/rollcall-config/rollcall/sdk"
)

// Config gets a field for each key that you need.
type Config struct {
	MaxConns int \`config:"pool.max"\`
}

func main() {
	// A stop that skips Close looks like a crash.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	client, err := sdk.New(sdk.Options{Scope: ${JSON.stringify(e)}})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	config := sdk.Bind[Config](client, ${JSON.stringify(s)})
	if err := client.Start(ctx); err != nil {
		log.Fatal(err)
	}
	for current := range config.Updates(ctx) {
		log.Printf("config: %+v", current)
	}
}
`;function m({scope:c,token:r,file:m=`app.properties`}){let[h,g]=v(),_=[`sdk`,`others`].find(e=>e===h.get(`way`))??`agent`,o=f(r);return u.jsxs(n,{gap:`sm`,children:[u.jsx(e,{"aria-label":l(`way`),w:`fit-content`,value:_,onChange:e=>g({way:e},{replace:!0}),data:[{value:`agent`,label:l(`agent`)},{value:`sdk`,label:`Go SDK`},{value:`others`,label:l(`others`)}]}),_===`agent`&&u.jsx(t,{label:l(`agentCommand`),text:`${o}
rollcall-agent --scope ${d(c)} --dir ./config`}),_===`others`&&u.jsxs(u.Fragment,{children:[u.jsx(s,{size:`sm`,children:l(`othersHint`)}),u.jsx(t,{label:`disconf`,text:`${i}/disconf/${r}`}),u.jsx(t,{label:`Apollo`,text:`${i}/apollo/${a(c).env}/t/${r}`}),u.jsx(t,{label:l(`spring`),text:`${i}/spring`}),u.jsx(t,{label:l(`token`),text:r})]}),_===`sdk`&&u.jsxs(u.Fragment,{children:[u.jsx(t,{label:l(`variables`),text:o}),u.jsx(t,{label:`main.go`,text:p(c,m)})]}),_!==`others`&&u.jsx(s,{size:`sm`,c:`dimmed`,children:l(_===`sdk`?`sdkSignals`:`agentSignals`)})]})}export{f as n,l as r,m as t};