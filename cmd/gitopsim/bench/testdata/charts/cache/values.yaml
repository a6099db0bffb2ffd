enabled: true
image: registry.example.com/cache:7
port: 6379
