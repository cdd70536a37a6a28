-- Edits the open copy of fischer.rha 1,000 times, and prints the delays to its verdicts and the server's memory as JSON.

local EDITS = 1000
local PROPERTIES = 6
local TIMING_LINE = 3

local function has_verdicts()
  local is_proved = function(diagnostic) return diagnostic.message:find(": proved") end
  return #vim.tbl_filter(is_proved, vim.diagnostic.get(0)) == PROPERTIES
end

local function server_megabytes()
  local server = vim.api.nvim_get_proc_children(vim.fn.getpid())[1]
  return tonumber(vim.fn.system({ "ps", "-o", "rss=", "-p", tostring(server) })) / 1024
end

local function measure()
  assert(vim.wait(60000, has_verdicts, 1), "the file is not proved")
  -- The old verdicts stand until the server has heard of an edit, so the new ones are those that follow a gap.
  local was_cleared, arrived
  vim.api.nvim_create_autocmd("DiagnosticChanged", {
    callback = function()
      was_cleared = was_cleared or not has_verdicts()
      arrived = arrived or (was_cleared and has_verdicts() and vim.loop.hrtime())
    end,
  })
  local figures = { milliseconds = {}, megabytes = {} }
  for edit = 1, EDITS do
    was_cleared, arrived = false, false
    local started = vim.loop.hrtime()
    vim.api.nvim_buf_set_lines(0, TIMING_LINE, TIMING_LINE + 1, true, { ("assume timing: A + %d < B"):format(edit) })
    assert(vim.wait(60000, function() return arrived ~= false end, 1), "an edit is not proved")
    table.insert(figures.milliseconds, (arrived - started) / 1e6)
    if edit % 100 == 0 then
      table.insert(figures.megabytes, server_megabytes())
    end
  end
  io.stdout:write(vim.fn.json_encode(figures))
end

local has_passed, failure = pcall(measure)
io.stderr:write(failure or "")
vim.cmd(has_passed and "quitall!" or "cquit")
