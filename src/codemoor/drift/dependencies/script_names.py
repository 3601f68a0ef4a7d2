"""Module names that need no entry in a package.json."""

from codemoor.drift.dependencies.common import word_table, words

BUILT_IN = words("""
    assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain events
    fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream
    string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib bun _http_agent _http_client
    _http_common _http_incoming _http_outgoing _http_server _stream_duplex _stream_passthrough _stream_readable
    _stream_transform _stream_wrap _stream_writable _tls_common _tls_wrap
""")

FROM_THE_HOST = words("""
    vscode electron original-fs k6 meteor atom pnpapi phantom webpage system sketch uxp photoshop @theme @theme-original
    @theme-init @site @generated @internal @qwik-city-plan @qwik-client-manifest @qwik-router-config @vite
    @react-refresh @sapper @salesforce lwc lightning phoenix phoenix_html phoenix_live_view @odoo wasp
""")

# A declared package, and the modules that it is documented to bring. A `*` stands for any text.
SUPPLIED_BY = word_table("""
    next=server-only,client-only,styled-jsx,@next/env
    nuxt=vue,vue-router,h3,ofetch,nitropack,nitro,ufo,defu,consola,unstorage,vite,@nuxt/kit,@nuxt/schema,@unhead/vue,@vue/*
    nuxt-edge=vue,vuex,vue-router nuxt3=vue,vue-router,h3 @nuxt/kit=@nuxt/schema,vue,h3,nuxt,vue-router,nitropack
    nitropack=h3,ofetch,unstorage nitro=h3 vitepress=vue,vite vuepress=vue,@vuepress/* @slidev/cli=vue,@slidev/*
    vue=@vue/runtime-core,@vue/runtime-dom,@vue/reactivity,@vue/shared,@vue/compiler-sfc astro=vite
    gatsby=@reach/router,@gatsbyjs/reach-router,webpack @docusaurus/*=@docusaurus/*
    expo=@expo/vector-icons,expo-modules-core,@expo/metro-config,@expo/config,@expo/config-plugins
    react-native=metro-config react-scripts=jest,@jest/globals,workbox-* jest=@jest/globals,@jest/types
    umi=react,react-dom,@@* @umijs/max=react,react-dom,umi,@@* dumi=react,react-dom,@@*
    ember-source=@ember/*,@glimmer/*,ember,rsvp,require ember-data=@ember-data/*
    ember-cli-htmlbars=htmlbars-inline-precompile
    @quasar/app*=quasar,vue,vue-router,src,app,components,layouts,pages,assets,boot,stores
    @redwoodjs/*=src,types,api,react,react-dom payload=@payload-config unocss=uno.css,@unocss/* @unocss/*=uno.css
    vite-plugin-windicss=windi.css contentlayer*=contentlayer next-contentlayer*=contentlayer
    @content-collections/*=content-collections unplugin-vue-router=vue-router
    @wordpress/scripts=@wordpress/*,react,react-dom @tarojs/*=@tarojs/* @dcloudio/*=@dcloudio/*
    wxt=webextension-polyfill @nomicfoundation/hardhat-toolbox*=chai,ethers,@nomicfoundation/*
    @strapi/strapi=vite,webpack unplugin-fonts=unfonts.css vite-plugin-pages=pages-generated,voie-pages
    vite-plugin-vue-layouts*=layouts-generated @pandacss/dev=styled-system,@styled-system/*
    fumadocs-mdx=collections
""")
