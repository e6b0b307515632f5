var e=e=>e.match(/\r\n?|\n/g)??[],t={"\n":`LF`,"\r\n":`CRLF`,"\r":`CR`},n=n=>[...new Set(e(n))].map(e=>t[e]).sort().join(` + `);function r(e,t){let n=e.split(`
`).slice(2);return n.map((e,r)=>{if(e[0]!==` `&&e[0]!==t)return``;let i=n[r+1]?.startsWith(`\\`);return e.slice(1)+(i?``:`
`)}).join(``)}export{e as n,r,n as t};