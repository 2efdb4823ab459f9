# Installs the Ghosty CLI that matches {{server}} in ~\.ghosty\bin, and remembers that address.
# Set GHOSTY_NO_MODIFY_PATH=1 to leave your PATH alone.
& {
    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue' # The progress bar makes Windows PowerShell's downloads many times slower.

    $server = '{{server}}'
    $folder = Join-Path $HOME '.ghosty'
    $bin = Join-Path $folder 'bin'
    $processor = if ('ARM64' -in $env:PROCESSOR_ARCHITECTURE, $env:PROCESSOR_ARCHITEW6432) { 'arm64' } else { 'amd64' }

    function Install-Program($name) {
        $program = Join-Path $bin "$name.exe"
        Invoke-WebRequest -UseBasicParsing -Uri "$server/downloads/$name-windows-$processor.exe" -OutFile "$program.new"
        # A running program, such as an assistant's `ghosty mcp`, can be renamed but not replaced.
        if (Test-Path -LiteralPath $program) { Move-Item -LiteralPath $program -Destination "$program.$([guid]::NewGuid()).old" }
        Move-Item -LiteralPath "$program.new" -Destination $program
    }

    New-Item -ItemType Directory -Force -Path $bin | Out-Null
    try { Install-Program 'ghosty' } catch {
        throw "Could not install ghosty-windows-$processor.exe from $server. $($_.Exception.Message) Check your connection. If it is fine, ask the server's administrator to put that file in the downloads folder."
    }
    try { Install-Program 'ghosty-acp' } catch { Write-Verbose 'The server lacks the bridge for editors, which is optional.' }
    Get-ChildItem -LiteralPath $bin -Filter '*.old' | Remove-Item -ErrorAction SilentlyContinue
    [IO.File]::WriteAllText((Join-Path $folder 'server'), $server)

    if (-not $env:GHOSTY_NO_MODIFY_PATH -and $bin -notin ($env:Path -split ';')) {
        # The registry's own text keeps entries such as %USERPROFILE%\bin unexpanded.
        $saved = (Get-Item 'HKCU:\Environment').GetValue('Path', '', 'DoNotExpandEnvironmentNames')
        if ($bin -notin ($saved -split ';')) {
            Set-ItemProperty -Path 'HKCU:\Environment' -Name 'Path' -Type ExpandString -Value "$bin;$saved"
            # Any change made this way tells Windows to give new terminals the new variables.
            [Environment]::SetEnvironmentVariable('GHOSTY_INSTALLING', [NullString]::Value, 'User')
        }
        $env:Path = "$bin;$env:Path"
    }
    Write-Host "Installed $(Join-Path $bin 'ghosty.exe')."
    Write-Host 'Next, sign in: ghosty login'
}
