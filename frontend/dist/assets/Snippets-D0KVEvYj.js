import{r}from"./rolldown-runtime-BLXQ4ufn.js";import{F as t,m,u,w as i}from"./widgets-jq8bukVm.js";import{Ct as a,It as o,Tn as s,ft as c,ur as l,vt as e,yt as d}from"./libraries-DPvuGP0a.js";import{_}from"./urls-DrN3Sbdj.js";import{p,x as n}from"./index-CNjGtFUE.js";var h=r(l(),1),g=s();function f({label:r,text:i}){let s=t(),l=h.useRef(null);return g.jsxs(c,{component:`figure`,"aria-label":r,gap:4,m:0,children:[g.jsxs(o,{justify:`space-between`,children:[g.jsx(a,{size:`sm`,fw:600,children:r}),g.jsx(d,{variant:`default`,size:`compact-sm`,leftSection:s.copied?g.jsx(m,{size:14}):g.jsx(u,{size:14}),onClick:function(){l.current&&getSelection()?.selectAllChildren(l.current),s.copy(i)},children:n(s.error?`pressToCopy`:s.copied?`copied`:`copy`)})]}),g.jsx(e,{ref:l,block:!0,className:`wrap`,children:i})]})}var v=r=>/^[\w./:-]+$/.test(r)?r:`'${r.replaceAll(`'`,`'\\''`)}'`,y=(r,t)=>`package main

import (
	"context"
	"log"

	"github.com/rollcall-config/rollcall/sdk"
)

// Config gets a field for each key that you need.
type Config struct {
	MaxConns int \`config:"pool.max"\`
}

func main() {
	ctx := context.Background()
	client, err := sdk.New(sdk.Options{Scope: ${JSON.stringify(r)}})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	config := sdk.Bind[Config](client, ${JSON.stringify(t)})
	if err := client.Start(ctx); err != nil {
		log.Fatal(err)
	}
	for current := range config.Updates(ctx) {
		log.Printf("config: %+v", current)
	}
}
`;function b({scope:r,token:t,file:m=`app.properties`}){let[u,a]=h.useState(`agent`),o=`export ROLLCALL_SERVER=${v(_)}
export ROLLCALL_TOKEN=${v(t)}`;return g.jsxs(c,{gap:`sm`,children:[g.jsx(i,{"aria-label":p(`way`),w:`fit-content`,value:u,onChange:a,data:[{value:`agent`,label:p(`agent`)},{value:`sdk`,label:`Go SDK`}]}),u===`agent`?g.jsx(f,{label:p(`agentCommand`),text:`${o}
rollcall-agent --scope ${v(r)} --dir ./config`}):g.jsxs(g.Fragment,{children:[g.jsx(f,{label:p(`variables`),text:o}),g.jsx(f,{label:`main.go`,text:y(r,m)})]})]})}export{f as n,b as t};