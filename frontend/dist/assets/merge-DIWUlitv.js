import{n}from"./codemirror-DRoVMLJK.js";function t(t,e){let r=[];for(let{fromA:i,toA:a,fromB:o,toB:s}of n(t,e,{timeout:2e3})){let n=i&&t.lastIndexOf(`
`,i-1)+1,c=(n,t)=>t===0||n[t-1]===`
`,l=c(t,a)&&c(e,s)?a:t.indexOf(`
`,a)+1||t.length,u=r.at(-1),d={to:l,newTo:s+l-a};u&&n<u.to?Object.assign(u,d):r.push({from:n,newFrom:o-(i-n),...d})}return r.map(({from:n,to:t,newFrom:r,newTo:i})=>({from:n,to:t,text:e.slice(r,i)}))}function e(n,e,r){let i=[...t(n,e),...t(n,r)].sort((n,t)=>n.from-t.from||n.to-t.to),a=``,o;for(let t of i)if(o?.from!==t.from||o.to!==t.to||o.text!==t.text){if(o&&t.from<o.to||(a+=n.slice(o?.to??0,t.from))&&!a.endsWith(`
`))return;a+=t.text,o=t}return a+n.slice(o?.to??0)}export{e as mergeTexts};