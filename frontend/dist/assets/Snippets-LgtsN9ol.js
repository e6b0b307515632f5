import{r}from"./rolldown-runtime-BLXQ4ufn.js";import{M as m,S as n,c,f}from"./widgets-D-fQU8pE.js";import{Ct as a,It as o,Tn as s,dr as e,ft as l,vt as u,yt as d}from"./libraries-DxLC4P60.js";import{Z as i,x as p}from"./index-DFILzloP.js";import{t}from"./strings-oBuOQUFm.js";var h=r(e(),1),g=s();function _({label:r,text:n}){let s=m(),e=h.useRef(null);return g.jsxs(l,{component:`figure`,"aria-label":r,gap:4,m:0,children:[g.jsxs(o,{justify:`space-between`,children:[g.jsx(a,{size:`sm`,fw:600,children:r}),g.jsx(d,{variant:`default`,size:`compact-sm`,leftSection:s.copied?g.jsx(f,{size:14}):g.jsx(c,{size:14}),onClick:function(){e.current&&getSelection()?.selectAllChildren(e.current),s.copy(n)},children:p(s.error?`pressToCopy`:s.copied?`copied`:`copy`)})]}),g.jsx(u,{ref:e,block:!0,className:`wrap`,children:n})]})}var v=r=>/^[\w./:-]+$/.test(r)?r:`'${r.replaceAll(`'`,`'\\''`)}'`,y=(r,m)=>`package main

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
	config := sdk.Bind[Config](client, ${JSON.stringify(m)})
	if err := client.Start(ctx); err != nil {
		log.Fatal(err)
	}
	for current := range config.Updates(ctx) {
		log.Printf("config: %+v", current)
	}
}
`;function b({scope:r,token:m,file:c=`app.properties`}){let[f,a]=h.useState(`agent`),o=`export ROLLCALL_SERVER=${v(i)}
export ROLLCALL_TOKEN=${v(m)}`;return g.jsxs(l,{gap:`sm`,children:[g.jsx(n,{"aria-label":t(`way`),w:`fit-content`,value:f,onChange:a,data:[{value:`agent`,label:t(`agent`)},{value:`sdk`,label:`Go SDK`}]}),f===`agent`?g.jsx(_,{label:t(`agentCommand`),text:`${o}
rollcall-agent --scope ${v(r)} --dir ./config`}):g.jsxs(g.Fragment,{children:[g.jsx(_,{label:t(`variables`),text:o}),g.jsx(_,{label:`main.go`,text:y(r,c)})]})]})}export{_ as n,b as t};