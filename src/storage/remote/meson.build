library_sources += files('client.c', 'connection.c', 'markup.c', 'pool.c', 'remote.c',
  'response.c', 'throttle.c', 'url.c', 'web.c')

# Loading libcurl's thirty libraries takes milliseconds, so that waits for the first URL.
curl_dep = dependency('libcurl', version: '>=7.66', required: get_option('curl'))
if curl_dep.found()
  library_args += '-DPF_HAVE_CURL'
  if get_option('link_curl')
    library_deps += curl_dep
    library_args += '-DPF_LINKS_CURL'
  else
    # As a dependency it would reach pinfeed.pc, and a static link would need all thirty.
    library_args += '-I' + curl_dep.get_variable(pkgconfig: 'includedir', default_value: '.')
  endif
endif
